import html
import re
from dataclasses import replace

import pytest

import tasksim
from tasksim._base._notes import Note, Option
from tests.transfer.tasks import measured, square

SOURCE = square("xor", 80, 1, "<b>theirs</b>")
PAIRS = {
    "class": (square("xor", 30, 0), SOURCE),
    "number": (measured(40, 0), measured(80, 1, SOURCE.name)),
    "unlabelled": (tasksim.Task(square("xor", 30, 0).X, None), SOURCE),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", PAIRS)
def test_the_report_carries_every_answer_as_text_and_pictures(tmp_path, kind):
    result = tasksim.compare(*PAIRS[kind])
    note = Note("Set ", Option("header", True), " or ", Option("max_rows"), ".")
    path = tmp_path / "report.html"
    tasksim.write_report(replace(result, _notes=(note,)), path, recovered=False)
    report = path.read_text("utf-8")
    prose = re.sub(r"<script.*?</script>", "", report, flags=re.DOTALL)

    assert "<li>Set “header: yes” or the “max rows” option.</li>" in prose
    assert SOURCE.name not in prose
    assert not re.search(r"\b(nan|None)\b", prose)
    assert result.headline in html.unescape(prose)
    assert tasksim.differences(*PAIRS[kind]).headline in html.unescape(prose)
    figures = set(re.findall(r'<div id="(\w+)" class="plotly-graph-div"', prose))
    assert figures >= {"errors", "plane", tasksim.differences(*PAIRS[kind]).figures[0] + "1"}
    assert (figures >= {"curve", "similarity", "ets", "cells"}) == result.measured
