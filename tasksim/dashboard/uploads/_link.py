"""The link of a page that can show uploads. It says that they were in use, and never which."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import streamlit as st

from tasksim.dashboard.shell import Field, Link
from tasksim.dashboard.uploads._files import TABLES, held
from tasksim.dashboard.uploads._tasks import has_uploads

_HAD_UPLOADS = "had_uploads"


def link_with_uploads(page: str, fields: Mapping[str, Field], **fixed: Any) -> Link:
    """Return the link of a page with tabs, whose ``fields`` include the flag ``uploads``.

    Once the visitor has uploaded, their files decide that flag, and ``fixed`` overrides the
    address too. Until then the address decides, so that a reload can tell what it has lost.
    """
    if has_uploads():
        st.session_state[_HAD_UPLOADS] = True
    if not st.session_state.get(_HAD_UPLOADS):
        return Link(page, fields, section="tab")
    return Link(page, fields, section="tab", fixed={"uploads": has_uploads(), **fixed})


def upload_digests() -> list[str]:
    """Return what changes whenever a table is uploaded or removed."""
    return [file.digest for file in held(TABLES).files]


def uploads_were_lost(link: Link) -> bool:
    """Return whether the address is of uploads that this visit does not have, as after a reload."""
    return bool(link["uploads"]) and not has_uploads()
