"""Read a saved distribution by repeating the calls that made it, with all of their checks."""

from __future__ import annotations

import inspect
import json
import reprlib
from collections.abc import Callable
from typing import Any

from tasksim._base import InputError, check_choice, check_integer, shorten
from tasksim.distributions import _checks as check
from tasksim.distributions import _gaussians, _patterns, _polygons
from tasksim.distributions._distribution import (
    FORMAT,
    FORMAT_VERSION,
    MODIFIERS,
    MOST_MODIFIERS,
    Distribution,
)

#: Leaves room for the 10,000 polygons that a distribution may have.
_MOST_BYTES = 8_000_000
#: A refusal quotes the file, so it is cut to this many characters.
_LONGEST_REASON = 400
#: Under ``max_regions``, a file may spend this many bytes on each region.
_BYTES_A_REGION = 200
#: It may spend this many on everything else.
_OTHER_BYTES = 10_000

_CONSTRUCTORS: tuple[Callable[..., Distribution], ...] = (
    _patterns.xor,
    _patterns.quads,
    _patterns.rotated_xor,
    _patterns.finer_xor,
    _patterns.checkerboard,
    _patterns.stripes,
    _patterns.wedges,
    _patterns.voronoi,
    _patterns.rings,
    _patterns.spirals,
    _patterns.moons,
    _gaussians.gaussian_xor,
    _gaussians.gaussian_mixture,
    _gaussians.blobs,
    _polygons.polygons,
    _polygons.painted,
)
FAMILIES = {constructor.__name__: constructor for constructor in _CONSTRUCTORS}


def from_json(text: str | bytes, *, max_regions: int | None = None) -> Distribution:
    """Return the distribution that :meth:`Distribution.to_json` saved.

    Parameters
    ----------
    text : str or bytes
        The content of the file. It is checked throughout, and nothing in it is run.
    max_regions : int, optional
        Refuse more polygons, squares or Gaussians than this, and a text too long for so few.
        Set it to bound the work that a stranger's file can ask for.

    Returns
    -------
    Distribution
        Equal to the one that was saved.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> d.from_json(d.rings(4).shift(0.5, 0).to_json())
    d.rings(n=4, classes=2).shift(0.5, 0)
    """
    most_bytes = _MOST_BYTES
    if max_regions is not None:
        most_bytes = _OTHER_BYTES + _BYTES_A_REGION * check_integer("max_regions", max_regions, 1)
    document = _document(text, most_bytes)
    try:
        family = check_choice("family", document.get("family"), FAMILIES)
        parameters = document.get("parameters", {})
        if not isinstance(parameters, dict):
            raise InputError("parameters must be an object of names and values.")
        result = _call(FAMILIES[family], [], parameters)
        regions = _regions(result)
        if max_regions is not None and regions > max_regions:
            raise InputError(f"it has {regions:,} regions, and the limit here is {max_regions:,}.")
        for entry in check.items("modifiers", document.get("modifiers", []), 0, MOST_MODIFIERS):
            name, *values = check.items("A modifier", entry, 1, check.MOST_CLASSES)
            result = _call(getattr(result, check_choice("A modifier", name, MODIFIERS)), values, {})
    except (InputError, RecursionError) as error:
        reason = shorten(error, _LONGEST_REASON)
        raise InputError(f"The saved distribution cannot be used: {reason}") from error
    return result


def _document(text: str | bytes, most_bytes: int) -> dict[str, Any]:
    if not isinstance(text, str | bytes):
        raise InputError(
            f"from_json takes a file's text; got {type(text).__name__}. Read it first."
        )
    if len(text) > most_bytes:
        raise InputError(f"A saved distribution may have {most_bytes:,} bytes; got {len(text):,}.")
    try:
        document = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            "This is not a saved distribution: it is not JSON, or it is cut short. Save it again."
        ) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'This JSON is not a saved distribution: it lacks "format": "{FORMAT}".')
    version = document.get("format_version")
    if version != FORMAT_VERSION:
        raise InputError(
            f"The saved distribution has format_version {reprlib.repr(version)}, and this tasksim "
            f"reads {FORMAT_VERSION}. Update tasksim, or save the distribution again."
        )
    unknown = set(document) - {"format", "format_version", "family", "parameters", "modifiers"}
    if unknown:
        raise InputError(f"The saved distribution has unknown fields: {reprlib.repr(unknown)}.")
    return document


def _call(
    function: Callable[..., Distribution], values: list[Any], named: dict[str, Any]
) -> Distribution:
    try:
        inspect.signature(function).bind(*values, **named)
    except TypeError as error:
        raise InputError(f"{function.__name__}: {error}.") from error
    return function(*values, **named)


def _regions(distribution: Distribution) -> int:
    """Count the regions from the arguments alone, before anything is built."""
    given = distribution.parameters
    if "rows" in given:
        return len(given["rows"]) * len(given["rows"][0])
    if "k" in given:
        return int(given["k"] ** 2)
    return int(given.get("n", len(given.get("labels", given.get("blobs", ())))))
