"""The page's settings, and the comparisons kept for a visitor."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field

import streamlit as st

from tasksim._utils.types import Progress
from tasksim.dashboard.shared import ui
from tasksim.dashboard.shared.uploads import Choice
from tasksim.rules import RULES
from tasksim.transfer import MAX_ROWS, Dossier, compare

_KEPT = 3
_WEIGHING = {"If they are uneven": None, "Always": True, "Never": False}
_SIZES = (2_000, 5_000, MAX_ROWS, 100_000)
#: Up to these sizes, work that follows a comparison starts without a button.
_QUICK_ROWS, _QUICK_TASKS = 8_000, 12


@dataclass(frozen=True)
class Question:
    """Everything that the numbers depend on."""

    digest: str
    target: str
    rule: str | None = None
    balanced: bool | None = None
    max_rows: int = MAX_ROWS
    seed: int = 0


def ask(choice: Choice) -> Question:
    """Draw the target picker and the settings."""
    sizes = {task.name: len(task) for task in choice.tasks}
    target = st.selectbox(
        "Target: the task to learn",
        list(sizes),
        format_func=lambda name: f"{name} ({sizes[name]:,} rows)",
        key=f"compare_target_{hash(tuple(sizes))}",
        persist_state="session",
    )
    with st.expander("Settings"):
        rule = st.selectbox(
            "Rule for similarity and ETS",
            list(RULES),
            format_func=lambda name: RULES[name].title,
            key="compare_rule",
            persist_state="session",
        )
        kind = RULES[rule]
        size = st.select_slider(
            f"{kind.size_title}, coarse to fine",
            kind.sizes,
            kind.default,
            key=f"compare_size_{rule}",
            persist_state="session",
        )
        weighing = st.selectbox(
            "Weigh classes equally", list(_WEIGHING), key="compare_weigh", persist_state="session"
        )
        max_rows = st.select_slider(
            "Max rows",
            _SIZES,
            MAX_ROWS,
            format_func="{:,}".format,
            key="compare_rows",
            help="A larger task is sampled down to about this many rows.",
            persist_state="session",
        )
        seed = st.number_input("Seed", 0, 2**32 - 1, key="compare_seed", persist_state="session")
    spec = None if (rule, size) == ("pruned", kind.default) else f"{rule}:{size:g}"
    return Question(choice.digest, target, spec, _WEIGHING[weighing], max_rows, seed)


def answer(choice: Choice, question: Question) -> Dossier | None:
    """Return the comparison, or offer the button that starts it."""
    if choice.is_example and question == Question(choice.digest, choice.tasks.names[0]):
        return _example(choice, question)
    kept: dict[Question, Dossier] = st.session_state.setdefault("compare_results", {})
    if question not in kept:
        invitation = st.empty()
        with invitation.container():
            others = len(choice.tasks) - 1
            sources = f"each of the {others} other tasks" if others > 1 else "the other task"
            st.markdown(f"Find out whether {sources} helps **{ui.literal(question.target)}**.")
            if not st.button("Compare", type="primary", key="compare_start"):
                return None
        invitation.empty()
        with ui.cancellable("Cross-validating each source…", "compare") as advance:
            kept[question] = _compare(choice, question, advance)
        while len(kept) > _KEPT:
            del kept[next(iter(kept))]
    return kept[question]


def may_start(dossier: Dossier, label: str, kind: str, source: str = "") -> bool:
    """Whether a part of the dossier is ready or quick to make, or else its button was pressed."""
    tasks = dossier.study.tasks
    if source:
        tasks = [dossier.study.target, dossier.study.sources[source]]
    quick = len(tasks) <= _QUICK_TASKS and sum(map(len, tasks)) <= _QUICK_ROWS
    # Cancel reruns the page; without this, the quick work that it stopped would start again.
    cancelled = st.session_state.get(f"compare_{kind}_cancel", False)
    if dossier.has(kind, source) or (quick and not cancelled):
        return True
    slot = st.empty()
    if pressed := slot.button(label, key=f"compare_{kind}_start"):
        slot.empty()
    return pressed


def _compare(choice: Choice, question: Question, progress: Progress) -> Dossier:
    target = choice.tasks.named(question.target)
    result = compare(
        target,
        [task for task in choice.tasks if task is not target],
        rule=question.rule,
        balanced=question.balanced,
        max_rows=question.max_rows,
        seed=question.seed,
        progress=progress,
    )
    return Dossier(result)


@dataclass
class _Shared:
    dossier: Dossier | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


@st.cache_resource(max_entries=1, show_spinner=False)
def _shared(question: Question) -> _Shared:
    return _Shared()


def _example(choice: Choice, question: Question) -> Dossier:
    """Work the example out once, however many visitors arrive together."""
    shared = _shared(question)
    if shared.dossier is None:
        with ui.progress("Cross-validating each source…") as advance:
            while not shared.lock.acquire(timeout=0.2):
                advance(0, 1)
            try:
                shared.dossier = shared.dossier or _compare(choice, question, advance)
            finally:
                shared.lock.release()
    return shared.dossier
