"""Which tasks the page works on: the visitor's own as soon as there are any, or the toy family."""

from __future__ import annotations

import streamlit as st

from tasksim._base import InputError, Note, Option, listing
from tasksim.dashboard.learn_together._split import TaskSplit, toy_split, uploaded_split
from tasksim.dashboard.shell.link import Link
from tasksim.dashboard.shell.navigation import page
from tasksim.dashboard.shell.ui import message
from tasksim.dashboard.shell.wording import offer
from tasksim.dashboard.uploads import CONTROL_TITLES, has_uploads, uploaded_tasks

_LOST = (
    "This view was of uploaded tasks, which are no longer here: a reload or a link does not keep "
    "files. Upload them again on the Compare page."
)


def record_uploads(link: Link) -> bool:
    """Note in the link whether uploads are in use; return whether that changed it.

    The note outlives the uploads, so that the toy family never takes their place unasked.
    """
    in_use = not link["toy"] and (has_uploads() or link["uploads"])
    if changed := bool(in_use != link["uploads"]):
        link.set(uploads=in_use)
    return changed


def pick_tasks(link: Link) -> None:
    """Offer the choice between uploads and the toy family, or the way to upload."""
    if not has_uploads():
        st.page_link(page("compare"), label="Use your own tasks", icon=":material/upload:")
        return
    st.radio(
        "Tasks",
        [False, True],
        format_func=lambda toy: "Toy family" if toy else "Your uploads",
        **link.bind("toy"),
    )


def chosen_split(link: Link) -> TaskSplit:
    """Return the tasks in use, or refuse with the reason why there are none."""
    if not link["uploads"]:
        return toy_split(link["seed"])
    if (uploads := uploaded_tasks()) is None:
        raise InputError(_LOST)
    return uploaded_split(uploads, link["seed"])


def usable_split(link: Link, *, numbers: bool = False) -> TaskSplit | None:
    """Return the tasks in use, or None after saying what stands in the way and how to go on.

    ``numbers`` says whether the view can learn a numeric outcome.
    """
    offer(CONTROL_TITLES, "on the Compare page")
    try:
        split = chosen_split(link)
    except InputError as error:
        if has_uploads():
            st.error(message(Note("Your uploads cannot be used yet. ", error)))
        else:
            st.warning(message(error))
    else:
        if numbers or not split.numeric:
            return split
        st.info(message(_needs_classes(split)))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.page_link(page("compare"), label="Go to Compare", icon=":material/upload:")
        toy = {"toy": has_uploads(), "uploads": False}
        st.button("Show the toy family instead", "use_toy", on_click=link.set, kwargs=toy)
    return None


def _needs_classes(split: TaskSplit) -> Note:
    return Note(
        f"This view needs classes, and the label of {listing(split.numeric, quoted=False)} is a "
        "number. Make classes of it with ",
        Option("cut", "median"),
        ", or open “Kernel learning”, which takes numbers.",
    )
