"""The Python reference, as Markdown, from the public names' signatures and docstrings."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cache, cached_property
from importlib import import_module
from typing import Any

import griffe

from tasksim._base._results import Result

_SUBPACKAGES = "data distributions rules similarity transfer multitask experiments"
PACKAGES = ["tasksim", *(f"tasksim.{name}" for name in _SUBPACKAGES.split())]

_PREFACE = """\
Every supported name is listed here, with its signature and its docstring.
[Use it from Python](python.md) explains what they have in common. An example assumes that you
have imported the names that it uses, with NumPy as `np` and pandas as `pd`. In its output, `...`
stands for any text."""
_LINE_LENGTH = 100
#: Methods without an underscore that only serve other parts of tasksim.
_INTERNAL = {"Rule.fit_like", "Rule.prepare"}


def reference_page() -> Iterator[str]:
    """Yield the page's blocks."""
    yield "# Python reference"
    yield _PREFACE
    yield "\n".join(f"- [`{name}`](#{_anchor(name)})" for name in PACKAGES)
    for package in PACKAGES:
        yield f"## {package}"
        if package != "tasksim":
            yield from _docstring(import_module(package).__doc__)
        things = _public(package)
        rows = (f"| {_link(thing)} | {_summary(thing)} |" for thing in things.values())
        yield "\n".join(["| Name | Summary |", "|---|---|", *rows])
        for name, thing in things.items():
            if _homes()[thing] == f"{package}.{name}":
                yield from _entry(thing)


def _public(package: str) -> dict[str, Any]:
    module = import_module(package)
    things = {name: getattr(module, name) for name in sorted(module.__all__, key=_by_kind)}
    return {name: thing for name, thing in things.items() if callable(thing)}


def _by_kind(name: str) -> tuple[bool, str]:
    return name[0].isupper(), name


@cache
def _homes() -> dict[Any, str]:
    """Return the shortest public path of each function and class."""
    packages = reversed(PACKAGES)
    return {thing: f"{each}.{name}" for each in packages for name, thing in _public(each).items()}


def _title(thing: Any) -> str:
    # The word keeps apart the anchors of names that differ only by case.
    return ("class " if inspect.isclass(thing) else "") + _homes()[thing]


def _anchor(title: str) -> str:
    return title.lower().replace(".", "").replace(" ", "-")


def _link(thing: Any) -> str:
    return f"[`{_homes()[thing].rpartition('.')[2]}`](#{_anchor(_title(thing))})"


def _summary(thing: Any) -> str:
    return _markdown(inspect.cleandoc(thing.__doc__).partition("\n")[0]).replace("|", r"\|")


def _entry(thing: Any) -> Iterator[str]:
    yield f"### {_title(thing)}"
    # A class that only tasksim builds, such as a result, documents no parameters.
    if not inspect.isclass(thing) or "Parameters\n" in str(thing.__doc__):
        yield _signature(_homes()[thing], thing)
    yield from _docstring(thing.__doc__)
    if inspect.isclass(thing):
        yield from _members(thing)


def _members(cls: type) -> Iterator[str]:
    """Yield the properties and methods that tasksim defines, except those of a public base."""
    bases = [base for base in cls.__mro__[1:] if base in _homes()]
    shared = {ancestor for base in bases for ancestor in base.__mro__} | {Result}
    owners = [owner for owner in cls.__mro__ if owner.__module__.startswith("tasksim")]
    properties, methods = {}, {}
    for owner in reversed([owner for owner in owners if owner not in shared]):
        for name, member in vars(owner).items():
            is_internal = name.startswith("_") or f"{cls.__name__}.{name}" in _INTERNAL
            if is_internal or not getattr(member, "__doc__", None):
                continue
            if isinstance(member, property | cached_property):
                properties[name] = inspect.cleandoc(member.__doc__ or "")
            elif inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
                methods[name] = getattr(cls, name)
    if bases:
        yield f"It has the methods of {_link(bases[0])}."
    if issubclass(cls, Result):
        yield "Like [every result](python.md#results), it has `plot`, `to_dict` and `notes`."
    if properties:
        yield "**Properties**"
        yield "\n".join(_item(name, None, text) for name, text in sorted(properties.items()))
    for name, method in sorted(methods.items()):
        yield f"#### {cls.__name__}.{name}"
        yield _signature(name, method)
        yield from _docstring(method.__doc__)


def _signature(name: str, thing: Any) -> str:
    """Return the call without annotations, whose spelling depends on the Python version."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(thing).parameters.values()
        if parameter.name != "self" and not parameter.name.startswith("_")
    ]
    return f"```python\n{_wrapped(f'{name}{inspect.Signature(parameters)}')}\n```"


def _docstring(text: str | None) -> Iterator[str]:
    for section in griffe.Docstring(text or "").parse("numpy", warnings=False):
        if isinstance(section, griffe.DocstringSectionText):
            yield _markdown(section.value)
            continue
        yield f"**{section.title or section.kind.value.capitalize()}**"
        if isinstance(section, griffe.DocstringSectionAdmonition):
            yield _markdown(section.value.contents)
        elif isinstance(section, griffe.DocstringSectionExamples):
            for kind, part in section.value:
                is_prose = kind is griffe.DocstringSectionKind.text
                yield _markdown(part) if is_prose else f"```pycon\n{part}\n```"
        else:
            yield _items(section.value)


def _items(entries: list[Any]) -> str:
    """List a section's entries. Names that were documented together stay together."""
    names: dict[tuple[str | None, str], list[str]] = {}
    for entry in entries:
        key = (entry.annotation, entry.description)
        names.setdefault(key, []).append(getattr(entry, "name", ""))
    return "\n".join(_item(", ".join(each), *key) for key, each in names.items())


def _item(name: str, kind: str | None, text: str) -> str:
    head = f"`{name}`" + (f" ({kind})" if kind else "") if name else kind
    return _wrapped(_markdown(f"- {head}: {text.strip()}".removesuffix(": ")))


def _wrapped(text: str) -> str:
    return textwrap.fill(
        " ".join(text.split()),
        _LINE_LENGTH,
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _markdown(text: str) -> str:
    """Translate the little reStructuredText that the docstrings use."""
    text = re.sub(r":\w+:`~?([^`]+)`", r"`\1`", text)
    text = re.sub(r"^\.\. \[(\d+)\]", r"\1.", text, flags=re.MULTILINE)
    return re.sub(r"(\[\d+\])_", r"\1", text).replace("``", "`")
