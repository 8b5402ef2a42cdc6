"""All the lessons as one HTML file, whose sliders move without a server."""

from __future__ import annotations

import base64
import gzip
from collections.abc import Callable, Mapping, Sequence
from importlib import resources
from typing import Any

import jinja2
import plotly.io
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from plotly.offline import get_plotlyjs

import tasksim
from tasksim._base import Progress, ProgressOption, stages, tracked
from tasksim._lessons._catalogue import LESSONS, numbered
from tasksim._lessons._lesson import Chart, Job, Lesson, Size
from tasksim.plots import NEUTRAL, class_colour

_SIZE = Size(height=340, type_size=14)
_SECONDS_A_SLIDE = 0.05


def render_handout(
    lessons: Sequence[Lesson] = tuple(LESSONS.values()),
    *,
    progress: ProgressOption = None,
    run: Callable[[Job, Progress], Any] = lambda job, progress: job.run(progress),
) -> str:
    """Work out each lesson at every position of its main control, and return them as a page.

    ``run`` returns a job's result. A caller that keeps results can look them up there.
    """
    stops = [stop for lesson in lessons for stop in lesson.stops().values()]
    jobs = list(dict.fromkeys(job for stop in stops for job in stop.jobs()))
    *working, drawing = stages(
        progress, *(job.seconds for job in jobs), _SECONDS_A_SLIDE * len(stops)
    )
    results = {job: run(job, stage) for job, stage in zip(jobs, working, strict=True)}
    markdown = MarkdownIt(options_update={"html": False}).use(dollarmath_plugin, renderer=_mathml)
    slides = {stop: _slide(stop, results, markdown) for stop in tracked(stops, drawing)}

    sections = [
        {
            "lesson": lesson,
            "title": numbered(lesson, lesson.title),
            "labels": list(lesson.stops()),
            "start": list(lesson.stops().values()).index(lesson),
            "slide": slides[lesson],
        }
        for lesson in lessons
    ]
    figures = {
        "template": plotly.io.templates["plotly_white"],
        "lessons": {
            lesson.key: [slides[stop] | {"label": label} for label, stop in lesson.stops().items()]
            for lesson in lessons
        },
    }
    folder = resources.files("tasksim._lessons")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["markdown"] = markdown.render
    return environment.from_string(folder.joinpath("handout.html").read_text("utf-8")).render(
        sections=sections,
        plotly=_packed(get_plotlyjs()),
        figures=_packed(plotly.io.json.to_json_plotly(figures)),
        script=folder.joinpath("handout.js").read_text("utf-8"),
        version=tasksim.__version__,
    )


def _slide(lesson: Lesson, results: Mapping[Job, Any], markdown: MarkdownIt) -> dict[str, Any]:
    slide = lesson.slide([results[job] for job in lesson.jobs()], _SIZE)
    tasks = [f"{role}: {task.name}" for role, task in lesson.tasks.items()]
    return {
        "reading": markdown.render(" ".join([slide.reading, *slide.notes])),
        "legend": [*(["", "", task] for task in tasks), *_legend(slide.legend)],
        "charts": [_chart(chart) for chart in slide.charts],
    }


def _chart(chart: Chart) -> dict[str, Any]:
    figure = chart.plain_figure
    figure["layout"].pop("template", None)  # one is shared, whichever the process had set
    return {"figure": figure, "alt": chart.alt, "width": chart.width}


def _legend(chart: Chart | None) -> list[list[str]]:
    """Return the sign, its colour and its meaning for each entry."""
    if chart is None:
        return []
    entries = [["■", class_colour(label), f"class {label}"] for label in chart.classes]
    return [*entries, ["▨", NEUTRAL, "a tie"]] if chart.ties else entries


def _mathml(latex: str, options: Mapping[str, Any]) -> str:
    return convert(latex, display="block" if options["display_mode"] else "inline")


def _packed(text: str) -> str:
    """Compress text for the browser to unpack, which makes the file a third of the size."""
    return base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()
