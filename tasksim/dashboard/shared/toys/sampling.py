"""The settings of ETS on the toy pages: the rule, its size, sample sizes and the seed."""

from __future__ import annotations

from dataclasses import dataclass

import streamlit as st

from tasksim._utils.errors import check_choice
from tasksim.dashboard.shared.link import Choice, Field, Integer, Link, abridge, controlled
from tasksim.rules import RULES, as_rule

ROWS = Choice(750, (10, 20, 40, 100, 200, 400, 750, 1500, 3000, 5000, 10_000))
SEED = Integer(0, 0, 2**32 - 2)


def rule_text(kind: str, size: float | None = None) -> str:
    """Return a rule as ``--rule`` takes it, by default at its usual size."""
    return f"{kind}:{RULES[kind].default if size is None else size:g}"


def rule_title(rule: str) -> str:
    """Return a rule in words: ``tree:6`` is "plain tree, depth = 6"."""
    kind, _, size = rule.partition(":")
    title = RULES[kind].title
    title = title if "ReLU" in title else title.lower()
    return f"{title}, {RULES[kind].size_title.lower()} = {size}"


def rule_code(rule: str) -> str:
    """Return the Python expression for a rule."""
    return f"rules.{as_rule(rule)!r}"


@dataclass(frozen=True)
class RuleField(Field):
    """A built-in rule at one of the sizes on offer."""

    default: str

    def parse(self, name: str, text: str) -> str:
        kind, colon, size = abridge(text).partition(":")
        sizes = Choice(None, RULES[check_choice(name, kind, RULES)].sizes)
        return rule_text(kind, sizes.parse(f"The size of {name}", size) if colon else None)


def pick_rule(link: Link, name: str, label: str) -> None:
    """Show the two controls of a ``RuleField``."""
    kind, _, size = link[name].partition(":")
    st.selectbox(
        label,
        list(RULES),
        format_func=lambda key: RULES[key].title,
        **controlled(name, kind, lambda key: link.set(**{name: rule_text(key)})),
    )
    st.select_slider(
        f"{RULES[kind].size_title} (coarse to fine)",
        [f"{option:g}" for option in RULES[kind].sizes],
        **controlled(f"{name}.{kind}", size, lambda text: link.set(**{name: f"{kind}:{text}"})),
    )


def pick_rows(link: Link, name: str, label: str) -> None:
    """Show the control of a ``ROWS`` field."""
    st.select_slider(label, list(ROWS.options), format_func="{:,}".format, **link.bind(name))


def pick_seed(link: Link) -> None:
    """Show the control of the ``SEED`` field called ``seed``."""
    st.number_input("Seed", SEED.minimum, SEED.maximum, **link.bind("seed"))
