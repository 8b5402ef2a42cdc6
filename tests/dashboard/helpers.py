"""What the tests of the pages share."""

import re
from importlib import import_module

from hypothesis import strategies as some

from tasksim.dashboard.toys._spec import FAMILIES, DistributionSpec
from tasksim.dashboard.uploads._files import TABLES, _Held

_CLASSES = some.lists(some.integers(0, 4), max_size=3, unique=True).map(tuple)
_PLACE = some.integers(-100, 100).map(lambda value: value / 100)
_BLOB = some.tuples(_PLACE, _PLACE, some.sampled_from([0.05, 0.2, 0.6]), some.integers(0, 9))
_LISTS = {
    "merge": _CLASSES,
    "order": _CLASSES,
    "priors": some.lists(some.integers(1, 20), max_size=3).map(tuple),
    "rows": some.lists(some.text("019", min_size=3, max_size=3), min_size=1, max_size=3).map(tuple),
    "blobs": some.lists(_BLOB, min_size=1, max_size=4).map(tuple),
}


@some.composite
def specs(draw, families=FAMILIES):
    """Anything that the picker's controls can make."""
    spec = DistributionSpec(draw(some.sampled_from(list(families))))
    for key, setting in spec.settings.items():
        if draw(some.booleans()):
            spec = spec.but(**{key: draw(_LISTS[key] if key in _LISTS else _stops(setting))})
    return spec


def _stops(setting):
    low, step = setting.field.minimum, setting.step
    count = round((setting.field.maximum - low) / step)
    return some.integers(0, count).map(lambda stop: round(low + stop * step, 9))


def query(app):
    """Return an AppTest's address as a plain dictionary."""
    return {
        name: value if isinstance(value, str) else value[-1]
        for name, value in app.query_params.items()
    }


def give_uploads(app, files, **choices):
    """Start an AppTest with ``files``, names to bytes, uploaded, and the panel's controls set."""
    held = _Held()
    for name, data in files.items():
        held.add(name, data)
    app.session_state["uploads_held"] = {TABLES: held}
    if "cut" in choices:
        choices[f"cut of {choices['label'][0]}"] = choices.pop("cut")
    app.session_state["uploads_chosen"] = choices
    return app


def text(app):
    """Return all the Markdown on a page that ran without a fault."""
    assert not app.exception
    assert not app.error
    return "\n".join(element.value for element in [*app.markdown, *app.caption])


def bold_numbers(app):
    """Return the numbers that a page's sentences put in bold."""
    bold = " ".join(re.findall(r"\*\*(.+?)\*\*", text(app))).replace("−", "-").replace(",", "")
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", bold)]


def run_python(app):
    """Run the Python that a page shows, and return its variables."""
    app.session_state["python"] = True
    variables = {}
    exec(app.run().code[-1].value, variables)
    return variables


def private_names(app):
    """Return the names of tasksim that the page's Python uses, but that are not public."""
    app.session_state["python"] = True
    code = re.sub(r"#.*", "", app.run().code[-1].value)
    packages = {"d": "distributions"} | {
        name: name for name in ("experiments", "multitask", "rules")
    }
    public = {short: import_module(f"tasksim.{name}").__all__ for short, name in packages.items()}
    public["tasksim"] = [*import_module("tasksim").__all__, *packages.values()]
    used = re.findall(rf"\b({'|'.join(public)})\.(?=(\w+))", code)
    assert used
    hidden = [name for package, name in used if name not in public[package]]
    return hidden + re.findall(r"\._\w+", code)
