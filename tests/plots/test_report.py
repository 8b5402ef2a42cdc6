from dataclasses import replace

import tasksim
from tasksim._utils.notes import Note, Option
from tests.transfer.tasks import square


def test_the_report_names_options_in_words(tmp_path):
    result = tasksim.compare(square("xor", 30, 0), [square("quads", 60, 1)])
    note = Note("Set ", Option("header", True), " or ", Option("max_rows"), ".")
    tasksim.write_report(replace(result, notes=(note,)), path := tmp_path / "report.html")
    assert "<li>Set “header: yes” or the “max rows” option.</li>" in path.read_text("utf-8")
