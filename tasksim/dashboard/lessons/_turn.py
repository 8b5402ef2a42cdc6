"""Turn a task against itself: TS falls smoothly, while ATS drops to 0 at one angle."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from tasksim._utils.progress import stages, tracked
from tasksim._utils.types import Progress
from tasksim.dashboard.lessons._lesson import Lesson, dots, draw, script, size
from tasksim.dashboard.shared.computing import ON_REQUEST, Computation
from tasksim.dashboard.shared.link import Integer, Link
from tasksim.dashboard.shared.toys.spec import DistributionField
from tasksim.dashboard.shared.web import component
from tasksim.plots import Turning, draw_turning, turning_figure
from tasksim.similarity import ExactSimilarity, exact_similarity

_ANGLES = range(91)
#: Beyond this many cells, or with curved ones, the frames take some seconds.
_QUICK_CELLS = 16


def _show(link: Link) -> None:
    target = link["turn.target"].build()

    def compute(progress: Progress) -> Turning:
        measuring, drawing = stages(progress, 1, 1)
        angles = tracked(_ANGLES, measuring)
        return draw_turning([exact_similarity(target, target.rotate(a)) for a in angles], drawing)

    slow = target.n_cells > _QUICK_CELLS or exact_similarity(target, target).error > 0
    turning = Computation(
        "turn", target, compute, label="Turning", seconds=ON_REQUEST if slow else 0, shared=True
    ).run()
    if turning is None:
        return

    shape = size(link) | {"height": size(link)["height"] + 50}
    figure = turning_figure(turning, dots(link, target), _opening_angle(link), **shape)
    draw(figure, "turn", "The turned cells over the target, beside TS and ATS at every angle")
    st.markdown(_reading(turning.results))

    def receive() -> None:
        angle = st.session_state.get("turn_report", {}).get("angle")
        if angle in _ANGLES:
            link.set(**{"turn.angle": int(angle)})
            st.session_state["turn.reported"] = True

    component("turn")(
        key="turn_report", data={"angle": link["turn.angle"]}, on_angle_change=receive
    )


def _opening_angle(link: Link) -> int:
    """Return the angle at which the figure is sent.

    The figure moves by itself and reports its angle afterwards. If that is all that changed, it
    is left as it was sent: a new figure would interrupt a drag that had begun meanwhile.
    """
    others = {name: text for name, text in link.query.items() if name != "turn.angle"}
    sent_with, angle = st.session_state.get("turn.sent", (None, 0))
    if not st.session_state.pop("turn.reported", False) or sent_with != others:
        angle = link["turn.angle"]
    st.session_state["turn.sent"] = others, angle
    return int(angle)


def _reading(results: Sequence[ExactSimilarity]) -> str:
    lowest = min(_ANGLES, key=lambda angle: round(results[angle].ts, 9))
    zeros = [f"{angle}°" for angle in _ANGLES if results[angle].adversarial]
    text = f"TS is lowest at {lowest}°, where **{results[lowest].ts:.3f}** of the target is right. "
    if zeros:
        return text + f"ATS is **0** at {', '.join(zeros)}, where every cell is tied."
    return text + "ATS is never 0 at a whole degree: some cell always has a clear winner."


def _code(link: Link) -> str:
    body = f"""
for angle in range(91):
    result = tasksim.exact_similarity(target, target.rotate(angle))
    if angle == {link["turn.angle"]} or result.adversarial:
        print(f"{{angle}}°: TS {{result.ts:.3f}}, ATS {{result.ats:.3f}}")"""
    return script(body, target=link["turn.target"].build())


LESSON = Lesson(
    key="turn",
    tab="Turn",
    title="Turn the source",
    lead="The source is the target itself, turned. TS changes smoothly with the angle. ATS equals "
    "TS while each cell has a winner, however narrow, and drops only at an exact tie.",
    try_this="Drag the slider slowly through 44°, 45° and 46°, or press **Play**.",
    formula=r"""Turn XOR by $\theta \le 45^\circ$. Each turned quadrant gives up one triangle to the
other class, and the four triangles make up $\tfrac12 \tan\theta$ of the square, so

$$
\mathrm{TS} = 1 - \tfrac12 \tan\theta
$$

Past 45° the cells swap labels and TS climbs back. ATS is the same, except at 45° itself, where it
is 0. That jump is why ATS is so hard to estimate from samples.""",
    fields={"turn.target": DistributionField("xor"), "turn.angle": Integer(20, 0, 90)},
    show=_show,
    code=_code,
)
