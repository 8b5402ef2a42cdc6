"""The upload panel: an invitation at first, then settings that fold into one line."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from tasksim._base import InputError, Note, Option, count, listing, quote
from tasksim.dashboard.shell.controls import lazy_tabs
from tasksim.dashboard.shell.ui import literal, message
from tasksim.dashboard.shell.web import add_style
from tasksim.dashboard.shell.wording import offer
from tasksim.dashboard.uploads import _controls
from tasksim.dashboard.uploads._choice import (
    ChosenTasks,
    current_setup,
    example_choice,
    has_uploads,
    uploaded_tasks,
)
from tasksim.dashboard.uploads._files import TABLES, remove_buttons, uploader
from tasksim.dashboard.uploads._matching import Unmatched
from tasksim.dashboard.uploads._previews import show_first_rows, show_previews
from tasksim.dashboard.uploads._sentences import offer_to_embed
from tasksim.dashboard.uploads._setup import ChoiceNeeded, Setup
from tasksim.dashboard.uploads._widgets import CONTROL_TITLES, choices_made
from tasksim.data import EXTENSIONS

_FOLD, _OPENED_BY_VISITOR = "uploads_fold", "uploads_fold_by_visitor"
#: What can be uploaded, and what becomes of it. The format is found from a file's content.
FORMATS_HELP = (
    f"Tables are read from {listing(EXTENSIONS, len(EXTENSIONS), quoted=False)} files. They stay "
    "in the server's memory, for you only. Remove them to free them; if you just leave, they "
    "are kept for a while in case you return."
)

_SECTIONS = {"label": "Label", "columns": "Columns and tasks", "files": "How the files were read"}


def choose_tasks(
    example: str | None = "clinics",
    *,
    fewest: int = 2,
    unlabelled: bool = False,
    presenting: bool = False,
    beside: Callable[[], None] | None = None,
) -> ChosenTasks | None:
    """Draw the panel and return its tasks, or None after saying what is still needed.

    Parameters
    ----------
    example : str or None
        The example to return until something is uploaded.
    fewest, unlabelled
        As for :func:`uploaded_tasks`.
    presenting : bool
        Whether to draw only a line on what is in use, and no control.
    beside : callable or None
        Draws what stands beside the uploader until something is uploaded.
    """
    add_style("uploads")
    # One container, so that what follows keeps its place however many warnings there are.
    with st.container(key="uploads_panel"):
        if has_uploads():
            return _from_uploads(fewest, unlabelled, presenting)
        choices_made().clear()
        st.session_state.pop(_OPENED_BY_VISITOR, None)
        with st.container(horizontal=True, vertical_alignment="center", key="uploads_invitation"):
            if not presenting:
                _uploader()
            if beside is not None:
                beside()
    return None if example is None else example_choice(example)


def _uploader() -> None:
    uploader("Your tables", TABLES, several=True, label_visibility="collapsed", width=260)


def _from_uploads(fewest: int, unlabelled: bool, presenting: bool) -> ChosenTasks | None:
    offer(CONTROL_TITLES, "when you stop presenting" * presenting)
    needed, top = st.empty(), st.container()
    setup, choice, refusal = None, None, None
    try:
        setup = current_setup()
        choice = uploaded_tasks(fewest=fewest, unlabelled=unlabelled)
    except InputError as error:
        refusal = error
    offering = setup is not None and not presenting
    if refusal is not None:  # above the settings, which are open and tall
        with needed.container():
            # If the files hold nothing but sentences, the button is the whole remedy.
            remedied = offering and Option("text") in Note(refusal).options and offer_to_embed()
            if not remedied:
                (st.info if isinstance(refusal, ChoiceNeeded) else st.error)(message(refusal))
        offering = offering and not remedied
    with top:
        if not presenting:
            _settings(setup, choice, unlabelled)
        elif choice is not None:
            st.caption(literal(choice.description))
    if setup is not None:
        _warn_of_files(setup)
    asked = setup is not None and not presenting and _propose_matches(setup)
    if offering:
        offer_to_embed()
    if choice is not None:
        _warn_of_tasks(choice, asked_to_rename=asked)
    return choice


def _settings(setup: Setup | None, choice: ChosenTasks | None, unlabelled: bool) -> None:
    """Draw the fold. It is open while a choice is needed, or the visitor holds it open."""

    def toggled() -> None:
        st.session_state[_OPENED_BY_VISITOR] = st.session_state[_FOLD]

    st.session_state[_FOLD] = choice is None or st.session_state.get(_OPENED_BY_VISITOR, False)
    title = "**Your files**" + ("" if choice is None else f": {literal(choice.description)}")
    if choice is not None and setup is not None and setup.quantitative:
        untouched = not (setup.options["cut"] or setup.options["outcome"])
        title += " :gray[(open to change that, or to cut it)]" * untouched
    fold = st.expander(title, key=_FOLD, on_change=toggled)
    if not fold.open:
        return
    with fold:
        with st.container(horizontal=True, vertical_alignment="center", key="uploads_list"):
            _uploader()
            remove_buttons(TABLES)
        if setup is None:
            return
        sections = _SECTIONS if setup.used else {"files": _SECTIONS["files"]}
        with lazy_tabs(sections, name=f"uploads_section_{len(sections)}") as section:
            if section == "label":
                _controls.label_controls(setup, choice, unlabelled=unlabelled)
                if choice is None and not setup.options["label"]:
                    show_first_rows(setup.tables[0])
            elif section == "files":
                show_previews(setup.files)
            else:
                _controls.column_controls(setup)
                if choice is not None:
                    _controls.show_tasks(choice, setup)


def _warn_of_files(setup: Setup) -> None:
    rest = " The other files are used without it." if setup.used else ""
    for reason in setup.aside:
        (st.warning if setup.used else st.error)(message(reason + rest))
    doubts = [note for table in setup.tables for note in table.notes if "is ambiguous" in note]
    if doubts:
        st.warning(message(doubts[0]))


def _propose_matches(setup: Setup) -> bool:
    """Warn of columns whose names differ, until the visitor has matched them or declined to."""
    taken = {*setup.options["rename"].values(), *setup.options["label"]}
    used = {file.upload.name for file in setup.used}
    pending = [
        each
        for each in setup.unmatched
        if f"rename_{each.column}" not in choices_made()
        and each.column not in (*setup.options["label"], *setup.options["drop"])
        and not taken.issuperset(each.spare)
        and (each.file in used or each.likely)
    ]
    if not pending:
        return False
    likely = [each for each in pending if each.likely and each.likely not in taken]
    files = listing(dict.fromkeys(each.file for each in pending), 3, quoted=False)
    text = (
        f"{count(len(pending), 'column')} of {files} cannot be compared, since {setup.model} has "
        f"none by that name: {listing(each.column for each in pending)}. "
    )
    pairs = [f"{quote(each.column)} is {quote(each.likely)}" for each in likely]
    text += f"It looks as if {listing(pairs, 12, quoted=False)}. " if likely else ""
    text += f"You can match columns yourself under “{_SECTIONS['columns']}”."

    def settle(columns: list[Unmatched], *, accept: bool) -> None:
        for each in columns:
            choices_made()[f"rename_{each.column}"] = each.likely if accept else None

    with st.container(horizontal=True, vertical_alignment="center", key="uploads_matches"):
        st.warning(literal(text))
        if likely:
            st.button(
                "Accept the matches" if len(likely) > 1 else "Accept the match",
                "uploads_accept",
                type="primary",
                on_click=lambda: settle(likely, accept=True),
            )
        st.button("Keep apart", "uploads_decline", on_click=lambda: settle(pending, accept=False))
    return True


def _warn_of_tasks(choice: ChosenTasks, *, asked_to_rename: bool) -> None:
    """Show the first warning in full, and the others behind a button beside it."""
    warnings = choice.tasks.warnings
    if asked_to_rename:
        warnings = tuple(each for each in warnings if Option("rename") not in Note(each).options)
    if not warnings:
        return
    with st.container(horizontal=True, vertical_alignment="center", key="uploads_warnings"):
        st.warning(message(warnings[0]))
        if others := warnings[1:]:
            with st.popover(count(len(others), "more warning")):
                st.markdown("\n".join(f"- {message(each)}" for each in others))
