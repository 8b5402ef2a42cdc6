"""Turn a task against itself: TS falls smoothly, while ATS drops to 0 at one angle."""

from __future__ import annotations

from typing import Any

import streamlit as st

from tasksim._typing import Progress
from tasksim.dashboard._lessons._cache import cached
from tasksim.dashboard._lessons._lesson import HEIGHT, Lesson, dots, draw, script
from tasksim.dashboard._link import Integer, Link
from tasksim.dashboard._recipe import RecipeField
from tasksim.dashboard._share import type_size
from tasksim.dashboard._web import component
from tasksim.plots._turning import turning_figure, turning_frames
from tasksim.similarity._exact import ExactSimilarity, exact_similarity

_ANGLES = range(91)
#: Beyond this many cells, or with curved ones, the frames take some seconds.
_QUICK_CELLS = 16


def _show(link: Link) -> None:
    target = link["turn.target"].build()

    def compute(progress: Progress) -> tuple[list[ExactSimilarity], list[list[dict[str, Any]]]]:
        results, n = [], len(_ANGLES)
        for angle in _ANGLES:
            results.append(exact_similarity(target, target.rotate(angle)))
            progress(angle, 2 * n)
        task = dots(link, target)
        return results, turning_frames(results, task, lambda done, _: progress(n + done, 2 * n))

    slow = target.n_cells > _QUICK_CELLS or exact_similarity(target, target).error > 0
    turned = cached(("turn", target, link["seed"]), "Turning", compute, slow=slow)
    if turned is None:
        return
    results, shapes = turned

    # The figure moves by itself and reports its angle afterwards. Sending it again at that
    # angle would interrupt a drag that had begun meanwhile.
    if not st.session_state.pop("turn.reported", False):
        st.session_state["turn.opening"] = link["turn.angle"]
    opening = st.session_state.get("turn.opening", link["turn.angle"])
    figure = turning_figure(results, shapes, opening, height=HEIGHT + 70, type_size=type_size(link))
    draw(figure, "turn", "The turned cells over the target, beside TS and ATS at every angle")
    st.markdown(_reading(results))

    def receive() -> None:
        angle = st.session_state["turn_report"].get("angle")
        if angle in _ANGLES:
            link.set(**{"turn.angle": int(angle)})
            st.session_state["turn.reported"] = True

    component("turn")(
        key="turn_report", data={"angle": link["turn.angle"]}, on_angle_change=receive
    )


def _reading(results: list[ExactSimilarity]) -> str:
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
    fields={"turn.target": RecipeField("xor"), "turn.angle": Integer(20, 0, 90)},
    show=_show,
    code=_code,
)
