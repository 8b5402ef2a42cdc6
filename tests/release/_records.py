"""Where the records are kept, and how today's values are compared with them."""

import json
import math
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

import tasksim

HERE = Path(__file__).parent
#: One folder a release, named after its version.
RELEASES = sorted(path for path in HERE.glob("[0-9]*") if path.is_dir())
#: The checkout under test. Its pages and manual go with the package that was imported.
CHECKOUT = Path(tasksim.__file__).resolve().parent.parent

#: Arithmetic and geometry differ between libraries only by rounding.
EXACT = 1e-5
#: Entries that are findings and not fields: a remark, and a source that was left out.
_FINDINGS = r"notes\[\]$|\.recommendation\.left_out\."


def unpermitted(faults):
    """Return the faults that ``breaks.toml`` does not list."""
    listed = tomllib.loads((HERE / "breaks.toml").read_text(encoding="utf-8"))
    patterns = [pattern for entry in listed.values() for pattern in entry["faults"]]
    return [fault for fault in faults if not any(re.match(p, fault) for p in patterns)]


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def save(path, record):
    """Write a mapping as JSON with one entry a line, so that two releases can be diffed."""
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in record.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def plain(value):
    """Return ``value`` as JSON's types. Frames are keyed by label, so their order is free."""
    if isinstance(value, pd.DataFrame):
        return {str(label): plain(row) for label, row in value.iterrows()}
    if isinstance(value, dict | pd.Series):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.10g}") if math.isfinite(value) else None
    return value


def changed_values(old, new, tolerance, path=""):
    """Return a line for each value that is lost or changed. Mappings may gain keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        lost = [f"{path}/{key} is gone" for key in old if key not in new]
        pairs = [(key, old[key], new[key]) for key in old if key in new]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        lost, pairs = [], zip(range(len(old)), old, new, strict=True)
    else:
        numeric = {type(old), type(new)} <= {int, float}
        same = abs(old - new) <= tolerance if numeric else old == new
        return [] if same else [f"{path} was {old!r} and is {new!r}"]
    return lost + [
        line for key, a, b in pairs for line in changed_values(a, b, tolerance, f"{path}/{key}")
    ]


_JSON_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
    type(None): "null",
}


def json_fields(document):
    """Return the types found at each path of a document, such as ``.sources[].name``."""
    found = {}

    def visit(value, path):
        kind = next((name for cls, name in _JSON_TYPES.items() if isinstance(value, cls)), "other")
        found.setdefault(path, set()).add(kind)
        if kind == "object":
            for key, item in value.items():
                visit(item, f"{path}.{key}")
        elif kind == "array":
            for item in value:
                visit(item, f"{path}[]")

    visit(document, "")
    return {path: sorted(kinds) for path, kinds in found.items() if path}


def changed_fields(old, new):
    """Return a line for each JSON field that is lost or has another type."""
    lines = []
    for path, kinds in old.items():
        if path not in new:
            if not re.search(_FINDINGS, path):
                lines.append(f"{path} is gone")
            continue
        was, now = set(kinds) - {"null"}, set(new[path]) - {"null"}
        if path.endswith("transfer_efficiency") and not now:
            continue  # it has always been null where only the error alone is 0
        allowed = was | ({"integer"} if "number" in was else set())
        if was and not (now and now <= allowed):
            lines.append(f"{path} was {kinds} and is {new[path]}")
    return lines
