"""The upload panel: an invitation at first, then settings that fold into one line."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from tasksim._base import InputError, Note, Option, as_note, count, listing, quote
from tasksim.dashboard import shell
from tasksim.dashboard.uploads._controls import (
    CONTROL_TITLES,
    column_controls,
    label_controls,
    show_first_rows,
    show_previews,
    show_tasks,
)
from tasksim.dashboard.uploads._files import TABLES, remove_buttons, show_replacements, uploader
from tasksim.dashboard.uploads._setup import (
    ChoiceNeeded,
    Setup,
    Unmatched,
    choices_made,
    current_setup,
)
from tasksim.dashboard.uploads._tasks import (
    ChosenTasks,
    example_choice,
    has_uploads,
    uploaded_tasks,
)
from tasksim.data import EXTENSIONS, Table

_FOLD = "uploads_fold"
_OPENED_BY_VISITOR = "uploads_fold_by_visitor"
#: What can be uploaded, and what becomes of it. The format is found from a file's content.
FORMATS_HELP = (
    f"Tables are read from {listing(EXTENSIONS, len(EXTENSIONS), quoted=False)} files. They stay "
    "in the server's memory, for you only. Remove them to free them; if you just leave, they "
    "are kept for a while in case you return."
)

_SECTIONS = {"label": "Label", "columns": "Columns and tasks", "files": "How the files were read"}
#: Values of this many words are sentences, even if so few are distinct that they pass as levels.
_LEAST_WORDS = 3
_ROWS_LOOKED_AT = 500


def choose_tasks(
    example: str | None = "clinics",
    *,
    fewest: int = 2,
    unlabelled: bool = False,
    check: Callable[[ChosenTasks], None] | None = None,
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
    check : callable or None
        Refuses uploads that the page cannot use. The refusal stands above the open settings.
    presenting : bool
        Whether to draw only a line on what is in use, and no control.
    beside : callable or None
        Draws what stands beside the uploader until something is uploaded.
    """
    # One container, so that what follows keeps its place however many warnings there are.
    with st.container(gap="xsmall", key="uploads_panel"):
        if has_uploads():
            return _from_uploads(fewest, unlabelled, check, presenting)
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


def _from_uploads(
    fewest: int, unlabelled: bool, check: Callable[[ChosenTasks], None] | None, presenting: bool
) -> ChosenTasks | None:
    shell.offer(CONTROL_TITLES, "when you stop presenting" if presenting else "")
    needed, top = st.empty(), st.container()
    setup, choice, refusal = None, None, None
    try:
        setup = current_setup()
        choice = uploaded_tasks(fewest=fewest, unlabelled=unlabelled)
        if check is not None and choice is not None:
            check(choice)
    except InputError as error:
        choice, refusal = None, error
    offered = False
    if refusal is not None:  # above the settings, which are open and tall
        with needed.container():
            # If the files hold nothing but sentences, the button is the whole remedy.
            if setup is not None and not presenting and Option("text") in Note(refusal).options:
                offered = _offer_to_embed(setup)
            if not offered:
                show = st.info if isinstance(refusal, ChoiceNeeded) else st.error
                show(shell.message(refusal))
    with top:
        if not presenting:
            show_replacements(TABLES)
            _settings(setup, choice, unlabelled)
        elif choice is not None:
            st.caption(shell.literal(choice.description))
    if setup is None:
        return None
    _warn_of_files(setup)
    asked = not presenting and _propose_matches(setup)
    if not presenting and not offered:
        _offer_to_embed(setup)
    if choice is not None:
        _warn_of_tasks(choice, asked_to_rename=asked)
    return choice


def _settings(setup: Setup | None, choice: ChosenTasks | None, unlabelled: bool) -> None:
    """Draw the fold. It is open while a choice is needed, or the visitor holds it open.

    Choosing a numeric label holds it open too, since a cut may follow.
    """

    def toggled() -> None:
        st.session_state[_OPENED_BY_VISITOR] = st.session_state[_FOLD]

    if st.session_state.get(_FOLD) and "label" in choices_made() and setup and setup.quantitative:
        st.session_state[_OPENED_BY_VISITOR] = True
    st.session_state[_FOLD] = choice is None or st.session_state.get(_OPENED_BY_VISITOR, False)
    title = "**Your files**" + ("" if choice is None else f": {shell.literal(choice.description)}")
    if setup is not None and not st.session_state[_FOLD] and setup.outcome_is_guessed:
        title += " :gray[(open to change that, or to cut it)]"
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
        with shell.lazy_tabs(sections, name=f"uploads_section_{len(sections)}") as section:
            if section == "label":
                label_controls(setup, choice, unlabelled=unlabelled)
                if choice is None and not setup.options["label"]:
                    show_first_rows(setup.tables[0])
            elif section == "files":
                show_previews(setup.files)
            else:
                column_controls(setup, choice)
                if choice is not None:
                    show_tasks(choice, setup)


def _warn_of_files(setup: Setup) -> None:
    rest = " The other files are used without it." if setup.used else ""
    show = st.warning if setup.used else st.error
    for reason in setup.aside:
        show(shell.message(reason + rest))
    notes = [as_note(note) for table in setup.tables for note in table.notes]
    ambiguous = [note for note in notes if note.kind == "ambiguous"]
    if ambiguous:
        st.warning(shell.message(ambiguous[0]))


def _propose_matches(setup: Setup) -> bool:
    """Warn of columns whose names differ, until the visitor has matched them or declined to."""
    taken = {*setup.options["rename"].values(), *setup.options["label"]}
    used = {file.upload.name for file in setup.used}
    pending = [
        each
        for each in setup.unmatched
        if each.key not in choices_made()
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
            choices_made()[each.key] = each.likely if accept else None

    with st.container(horizontal=True, vertical_alignment="center", key="uploads_matches"):
        st.warning(shell.literal(text))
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
        st.warning(shell.message(warnings[0]))
        others = warnings[1:]
        if others:
            with st.popover(count(len(others), "more warning")):
                st.markdown("\n".join(f"- {shell.message(each)}" for each in others))


def _offer_to_embed(setup: Setup) -> bool:
    """Offer to embed the uploads' columns of sentences, and return whether there are any."""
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
        st.warning(
            shell.literal(f"The words in {listing(columns)} are not used until you embed them.")
        )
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
