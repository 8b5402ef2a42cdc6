"""All that the dashboard needs of Streamlit and Plotly beyond what they document.

``_assets/streamlit.css`` and ``_assets/streamlit.js`` do the same in the browser.
``tests/dashboard/shell/test_internals.py`` fails when a release changes any of it.
"""

from __future__ import annotations

from typing import Any

import plotly.graph_objects as go
from streamlit.runtime.scriptrunner import get_script_run_ctx


class UncheckedFigure(go.Figure):  # type: ignore[misc]
    """Hands a figure's dictionary to ``st.plotly_chart`` as it is.

    Streamlit has Plotly validate a dictionary, which takes ten times as long as sending it, but
    trusts what a figure's ``to_dict`` returns. The tests validate ours.
    """

    def __init__(self, figure: dict[str, Any]) -> None:
        # The base class is left empty, as even a blank figure costs more to make than to send.
        self._unchecked = figure

    def to_dict(self) -> dict[str, Any]:
        return self._unchecked


def free_uploaded_files() -> None:
    """Drop Streamlit's copy of this visitor's uploads, which it keeps until the session ends."""
    context = get_script_run_ctx()
    if context is not None:
        context.uploaded_file_mgr.remove_session_files(context.session_id)
