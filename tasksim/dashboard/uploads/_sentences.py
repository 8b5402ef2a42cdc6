"""Columns of sentences, which say nothing to a rule until they are embedded."""

from __future__ import annotations

import streamlit as st

from tasksim._base import listing
from tasksim.dashboard.shell.ui import literal
from tasksim.dashboard.uploads._choice import current_setup
from tasksim.dashboard.uploads._widgets import choices_made
from tasksim.data import Table

#: Values of this many words are sentences, even if so few are distinct that they pass as levels.
_LEAST_WORDS = 3
_ROWS_LOOKED_AT = 500


def offer_to_embed() -> bool:
    """Offer to embed the uploads' columns of sentences, and return whether there are any."""
    setup = current_setup()
    if not setup.used or choices_made().get("embed_declined"):
        return False
    settled = {name for key in ("text", "drop", "keep") for name in setup.options[key]}
    columns = [
        name
        for name in setup.offered["text"]
        if name not in settled and any(_holds_sentences(table, name) for table in setup.tables)
    ]
    if not columns:
        return False
    with st.container(horizontal=True, vertical_alignment="center", key="uploads_sentences"):
        st.warning(literal(f"The words in {listing(columns)} are not used until you embed them."))
        st.button(
            "Embed the text",
            "uploads_embed",
            type="primary",
            on_click=lambda: choices_made().update(text=[*setup.options["text"], *columns]),
        )
        st.button(
            "Not now",
            "uploads_no_embed",
            on_click=lambda: choices_made().update(embed_declined=True),
        )
    return True


def _holds_sentences(table: Table, name: str) -> bool:
    if name not in table.kinds:
        return False
    values = table.frame[name].dropna().head(_ROWS_LOOKED_AT).astype("str")
    words = [len(value.split()) for value in values]
    return table.kinds[name] == "text" or 2 * sum(n >= _LEAST_WORDS for n in words) > len(words)
