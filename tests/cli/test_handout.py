from functools import partial

import pytest

from tasksim._lessons import LESSONS, render_handout


def test_the_handout_is_written(command, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "tasksim._lessons.render_handout", partial(render_handout, [LESSONS["ties"]])
    )
    code, out, _ = command("handout", tmp_path / "class.html")
    assert (code, out.split()[0]) == (0, "Wrote")
    assert "3. Ties and ATS" in (tmp_path / "class.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "cause"), [("a.pdf", ".html"), ("no/a.html", "no folder")])
def test_an_unusable_name_is_refused(command, tmp_path, name, cause):
    code, _, err = command("handout", tmp_path / name)
    assert code == 2
    assert cause in err
