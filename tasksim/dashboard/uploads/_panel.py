"""The upload panel: an invitation at first, then settings that fold into one line."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias

import streamlit as st

from tasksim._base import InputError, Note, Option, as_note, count, listing, merged_notes, quote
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

#: What each button does, by its title.
_Buttons: TypeAlias = dict[str, Callable[[], None]]

_FOLD = "uploads_fold"
_OPENED_BY_VISITOR = "uploads_fold_by_visitor"
#: What can be uploaded, and what becomes of it. The format is found from a file's content.
FORMATS_HELP = (
    f"Tables are read from {listing(EXTENSIONS, len(EXTENSIONS), quoted=False)} files. They stay "
    "in the server's memory, for you only. Remove them to free them; if you just leave, they "
    "are kept for a while in case you return."
)

_SECTIONS = {"label": "Label", "columns": "Columns and tasks", "files": "How the files were read"}
#: The section of each option's control. Those of the reader are under "files".
_SECTION_OF = dict.fromkeys(("label", "by", "group", "time", "cut", "outcome"), "label")
_SECTION_OF |= dict.fromkeys(("drop", "keep", "text", "rename"), "columns")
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

    A caller that gets tasks then calls :func:`show_warnings`.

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
    setup = choice = None
    try:
        setup = current_setup()
        choice = uploaded_tasks(fewest=fewest, unlabelled=unlabelled)
        if check is not None and choice is not None:
            check(choice)
    except InputError as error:
        choice = None
        with needed.container():  # above the settings, which are open and tall
            # If the files hold nothing but sentences, the warning's button is the whole remedy.
            wants_text = Option("text") in Note(error).options
            if not (wants_text and setup and _offer_to_embed(setup)):
                show = st.info if isinstance(error, ChoiceNeeded) else st.error
                show(shell.message(error))
            if setup is not None:
                show_warnings([], presenting=presenting)
    with top:
        if not presenting:
            show_replacements(TABLES)
            _settings(setup, choice, unlabelled)
        elif choice is not None:
            st.caption(shell.literal(choice.description))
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


def show_warnings(warnings: Iterable[str], *, presenting: bool) -> None:
    """Show one line of warning with the buttons that settle it, and fold the other warnings.

    Those about the files themselves come before ``warnings``.
    """
    setup = current_setup() if has_uploads() else None
    lines = {} if setup is None else _file_warnings(setup)
    renaming = setup is not None and bool(_propose_matches(setup))
    for note in merged_notes(warnings):
        if not (renaming and Option("rename") in note.options):
            lines[note] = {} if setup is None else _remedies(note, setup)

    def show(number: int, warning: str) -> None:
        st.warning(shell.message(warning))
        for place, (title, act) in enumerate({} if presenting else lines[warning].items()):
            st.button(shell.literal(title), f"uploads_remedy_{number}_{place}", on_click=act)

    if not lines:
        return
    first, *others = lines
    with st.container(horizontal=True, vertical_alignment="center", key="uploads_warning_0"):
        show(0, first)
        if others:
            with st.popover(f"{len(others)} more"):
                for number, warning in enumerate(others, 1):
                    with st.container(horizontal=True, key=f"uploads_warning_{number}"):
                        show(number, warning)


def _file_warnings(setup: Setup) -> dict[str, _Buttons]:
    """Warn of files left out, of columns that wait for a decision, and of ambiguous values."""
    rest = " The other files are used without it." if setup.used else ""
    aside = {reason + rest: _remedies(reason, setup) for reason in setup.aside}
    notes = [as_note(note) for table in setup.tables for note in table.notes]
    lines = aside | _propose_matches(setup) | _offer_to_embed(setup)
    return lines | {note: _remedies(note, setup) for note in notes if note.kind == "ambiguous"}


def _remedies(warning: str, setup: Setup) -> _Buttons:
    """Return a button for the option that a warning names: it sets it, or else opens it."""
    option = next((o for o in as_note(warning).options if o.name in CONTROL_TITLES), None)
    if option is None:
        return {}
    name, title = option.name, CONTROL_TITLES[option.name]
    if option.value in setup.offered.get(name, ()) and name != "outcome":
        now = setup.options[name]
        value = [*now, option.value] if isinstance(now, list) else option.value
        return {f"{title}: {option.typed_value}": partial(choices_made().update, {name: value})}
    section = _SECTIONS[_SECTION_OF.get(name, "files")]

    def open_control() -> None:
        choices_made()["preview"] = as_note(warning).subject
        st.session_state[_OPENED_BY_VISITOR] = True
        st.session_state[f"uploads_section_{len(_SECTIONS)}"] = section

    return {f"{title}…": open_control}


def _propose_matches(setup: Setup) -> dict[str, _Buttons]:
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
        return {}
    likely = [each for each in pending if each.likely and each.likely not in taken]
    files = listing(dict.fromkeys(each.file for each in pending), 3, quoted=False)
    text = (
        f"{count(len(pending), 'column')} of {files} cannot be compared, since {setup.model} has "
        f"none by that name: {listing(each.column for each in pending)}. "
    )
    pairs = [f"{quote(each.column)} is {quote(each.likely)}" for each in likely]
    text += f"It looks as if {listing(pairs, 12, quoted=False)}. " if likely else ""
    accept = partial(choices_made().update, {each.key: each.likely for each in likely})
    decline = partial(choices_made().update, {each.key: None for each in pending})
    buttons = {"Accept": accept} if likely else _remedies(Note(Option("rename")), setup)
    return {text: {**buttons, "Keep apart": decline}}


def _offer_to_embed(setup: Setup) -> dict[str, _Buttons]:
    """Offer to embed the uploads' columns of sentences, if there are any."""
    if not setup.used or choices_made().get("embed_declined"):
        return {}
    settled = {name for key in ("text", "drop", "keep") for name in setup.options[key]}
    columns = [
        name
        for name in setup.offered["text"]
        if name not in settled and any(_holds_sentences(table, name) for table in setup.tables)
    ]
    if not columns:
        return {}
    buttons: _Buttons = {
        "Embed the text": partial(choices_made().update, text=[*setup.options["text"], *columns]),
        "Not now": partial(choices_made().update, embed_declined=True),
    }
    return {f"The words in {listing(columns)} are not used until you embed them.": buttons}


def _holds_sentences(table: Table, name: str) -> bool:
    if name not in table.kinds:
        return False
    values = table.frame[name].dropna().head(_ROWS_LOOKED_AT).astype("str")
    words = [len(value.split()) for value in values]
    return table.kinds[name] == "text" or 2 * sum(n >= _LEAST_WORDS for n in words) > len(words)
