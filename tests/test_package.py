"""The package's shape: what it exports, and what loads with it."""

import subprocess
import sys
from pathlib import Path

import pytest

import tasksim

PACKAGE = Path(tasksim.__file__).parent
SUBPACKAGES = ("data", "distributions", "experiments", "multitask", "rules", "transfer")


def loaded_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_the_library_loads_neither_streamlit_nor_plotly():
    loaded = loaded_after("from tasksim import *\nfrom tasksim.multitask import *")
    assert not {"streamlit", "plotly", "torch", "distributed"} & set(loaded)


def test_the_command_line_is_parsed_without_numerical_libraries():
    loaded = loaded_after("from tasksim.cli._main import build_parser\nbuild_parser()")
    assert not {"numpy", "pandas", "sklearn", "streamlit"} & set(loaded)


@pytest.mark.parametrize("module", [tasksim, *(getattr(tasksim, name) for name in SUBPACKAGES)])
def test_every_public_name_is_documented(module):
    manual = "".join(p.read_text(encoding="utf-8") for p in (PACKAGE.parent / "docs").glob("*.md"))
    for name in module.__all__:
        assert getattr(module, name).__doc__, name
        assert name in manual, name
