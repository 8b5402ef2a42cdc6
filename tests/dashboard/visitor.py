"""A visitor that speaks the browser's protocol, so that many fit beside one server."""

import time
from contextlib import contextmanager, suppress

import requests
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect


@contextmanager
def visitor(address, page=""):
    """Yield a visitor who has opened ``page``."""
    url = address.replace("http", "ws", 1) + "/_stcore/stream"
    with connect(url, max_size=None, proxy=None, ping_interval=None, open_timeout=120) as socket:
        guest = Visitor(address, socket, page)
        guest.rerun()
        yield guest


class Visitor:
    """``seen`` holds every byte received, and ``errors`` every error that a page showed."""

    def __init__(self, address, socket, page):
        self._address, self._socket, self._page = address, socket, page
        self._session = self._query = ""
        self.widgets, self.seen, self.errors = {}, bytearray(), []

    def change(self, key, *, until=None, **value):
        """Give a widget a value, such as ``trigger_value=True``; returns the seconds taken."""
        return self.rerun(WidgetState(id=self.widgets[key], **value), until=until)

    def rerun(self, *states, until=None):
        """Run the page to its end, or until the widget ``until`` appears."""
        message = BackMsg()
        message.rerun_script.page_name = self._page
        message.rerun_script.query_string = self._query
        message.rerun_script.widget_states.widgets.extend(states)
        start = time.perf_counter()
        self._socket.send(message.SerializeToString())
        while not self._receive().HasField("new_session"):
            pass  # what an earlier run sent, if it was not followed to its end
        self.widgets = {}
        while until not in self.widgets:
            reply = self._receive()
            if reply.HasField("script_finished") and (
                reply.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
            ):
                break
        return time.perf_counter() - start

    def finishes_by(self, deadline):
        """Follow a running page, and return whether it ended before this ``time.monotonic()``."""
        with suppress(TimeoutError):
            while (left := deadline - time.monotonic()) > 0:
                if self._receive(left).HasField("script_finished"):
                    return True
        return False

    def upload(self, files):
        """Put ``files``, a mapping of names to bytes, into the page's first uploader."""
        message = BackMsg()
        message.file_urls_request.session_id = self._session
        message.file_urls_request.file_names.extend(files)
        self._socket.send(message.SerializeToString())
        while not (reply := self._receive()).HasField("file_urls_response"):
            pass
        state = WidgetState(id=self.widgets["file_uploader"])
        with requests.Session() as web:
            web.trust_env = False
            token = web.get(f"{self._address}/_stcore/health").cookies["_streamlit_xsrf"]
            for name, urls in zip(files, reply.file_urls_response.file_urls, strict=True):
                web.put(
                    self._address + urls.upload_url,
                    files={"file": (name, files[name])},
                    headers={"X-Xsrftoken": token},
                ).raise_for_status()
                state.file_uploader_state_value.uploaded_file_info.add(
                    name=name, size=len(files[name]), file_id=urls.file_id, file_urls=urls
                )
        return self.rerun(state)

    def _receive(self, seconds=200):
        data = self._socket.recv(timeout=seconds)
        self.seen += data
        reply = ForwardMsg.FromString(data)
        if reply.HasField("new_session"):
            self._session = reply.new_session.initialize.session_id
        elif reply.HasField("page_info_changed"):
            self._query = reply.page_info_changed.query_string
        elif identity := reply.delta.add_block.tab_container.id:
            self.widgets[identity.split("-", 2)[-1]] = identity
        elif kind := reply.delta.new_element.WhichOneof("type"):
            element = getattr(reply.delta.new_element, kind)
            if kind == "exception" or (kind == "alert" and element.format == Alert.ERROR):
                self.errors.append(str(element))
            elif identity := getattr(element, "id", ""):
                self.widgets[identity.split("-", 2)[-1]] = identity
                self.widgets.setdefault(kind, identity)
        return reply


def private_files(mark, rows, seed=0):
    """Return two CSV files whose names and first column's name contain ``mark``."""
    import numpy as np
    import pandas as pd

    rng, files = np.random.default_rng(seed), {}
    for part in "ab":
        X = rng.normal(size=(rows, 8)).round(4)
        frame = pd.DataFrame(X, columns=[f"{mark}column", *"bcdefgh"])
        frame["label"] = (X[:, 0] * X[:, 1] + rng.normal(size=rows) / 4 > 0).astype(int)
        files[f"{mark}{part}.csv"] = frame.to_csv(index=False).encode()
    return files
