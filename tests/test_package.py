"""The package's shape: what it exports, and what loads with it."""

import ast
import inspect
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import is_dataclass
from importlib import import_module
from pathlib import Path

import pytest

SUBPACKAGES = "data distributions experiments multitask rules similarity transfer"
PUBLIC_PACKAGES = ["tasksim", *(f"tasksim.{name}" for name in SUBPACKAGES.split())]


def loaded_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_the_library_loads_neither_streamlit_nor_plotly():
    loaded = loaded_after("from tasksim import *\nfrom tasksim.multitask import *")
    assert not {"streamlit", "plotly", "torch", "distributed"} & set(loaded)


def test_plotly_loads_only_when_a_result_is_plotted():
    code = "from tasksim import CellTable\ntable = CellTable([[1]], ['a'])\ntable._repr_html_()"
    check = "assert 'plotly' not in sys.modules\ntable.plot()"
    assert {"plotly", "streamlit"} & set(loaded_after(f"{code}\n{check}")) == {"plotly"}


def test_the_command_line_is_parsed_without_numerical_libraries():
    loaded = loaded_after("from tasksim.cli._main import build_parser\nbuild_parser()")
    assert not {"numpy", "pandas", "sklearn", "streamlit"} & set(loaded)


def test_each_class_name_has_one_meaning():
    homes = defaultdict(list)
    for path in (Path(__file__).parents[1] / "tasksim").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(f"{path.parent.name}/{path.name}")
    assert len(homes) > 100
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def sections(docstring):
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(docstring or ""), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def entries(section):
    """Return the names of a numpydoc section, whose lines read ``a, b : type``."""
    lines = re.findall(r"^(\S.*?)(?: :.*)?$", section, flags=re.M)
    return {name.strip("\\* ") for line in lines for name in line.split(",")}


def faults(thing):
    """Return what a function's or a class's docstring lacks, and what it has too much."""
    found = sections(thing.__doc__)
    is_warning = inspect.isclass(thing) and issubclass(thing, Warning)
    signature = inspect.Signature() if is_warning else inspect.signature(thing)
    actual = {name for name in signature.parameters if not name.startswith("_")}
    listed = entries(found.get("Parameters", ""))
    # A class that only tasksim builds, such as a result, lists its fields as attributes.
    fields = entries(found.get("Attributes", "")) if inspect.isclass(thing) else set()
    if inspect.isclass(thing) and "Parameters" not in found and not is_dataclass(thing):
        fields = actual if fields else set()
    problems = [f"{name} is not documented" for name in sorted(actual - listed - fields)]
    problems += [f"{name} is no parameter" for name in sorted(listed - actual)]
    returns = not inspect.isclass(thing) and signature.return_annotation not in (None, "None")
    if returns and not {"Returns", "Yields"} & set(found):
        problems.append("no Returns")
    if ">>>" not in found.get("Examples", ""):
        problems.append("no Examples")
    return problems


def test_a_docstring_that_has_drifted_is_caught():
    def scale(rows, factor, *, seed=0) -> list:
        """Multiply.

        Parameters
        ----------
        rows, size : int
            factor : only mentioned here
        seed : int
        """

    assert faults(scale) == [
        "factor is not documented",
        "size is no parameter",
        "no Returns",
        "no Examples",
    ]


@pytest.mark.parametrize("package", PUBLIC_PACKAGES)
def test_public_names_document_their_parameters_returns_and_examples(package):
    module = import_module(package)
    things = {name: getattr(module, name) for name in module.__all__}
    found = {name: faults(thing) for name, thing in things.items() if callable(thing)}
    assert {name: problems for name, problems in found.items() if problems} == {}
