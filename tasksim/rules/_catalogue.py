"""The built-in rules by name, with the size setting that commands, links and widgets offer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tasksim._base import InputError, check_choice
from tasksim.rules._estimator import Estimator, OwnRule
from tasksim.rules._geometric import Histogram, Neighbors
from tasksim.rules._network import Network
from tasksim.rules._rule import Rule
from tasksim.rules._trees import Forest, PrunedTree, Tree


@dataclass(frozen=True)
class RuleKind:
    """A family of rules. ``sizes`` runs from coarse to overpartitioning."""

    name: str
    build: Callable[..., Rule]
    size_title: str
    sizes: tuple[float, ...]
    default: float

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]


#: The keys appear in commands and links, so they never change.
RULES = {
    "pruned": RuleKind(
        "pruned tree", PrunedTree, "Pruning", (0.03, 0.015, 0.0075, 0.004, 0.002, 0.001, 0), 0.0075
    ),
    "tree": RuleKind("plain tree", Tree, "Depth", (1, 2, 3, 4, 6, 8, 12, 16, 24), 6),
    "forest": RuleKind("forest", Forest, "Depth", (1, 2, 3, 4, 6, 8, 12, 16), 4),
    "knn": RuleKind("nearest neighbours", Neighbors, "Neighbours", (200, 100, 50, 15, 5, 2, 1), 15),
    "histogram": RuleKind("histogram", Histogram, "Bins", (1, 2, 3, 4, 6, 8, 16, 32, 64), 4),
    "network": RuleKind("ReLU network", Network, "Hidden units", (2, 3, 4, 6, 8, 16, 32, 64), 6),
}


def rule_text(kind: str, size: float | None = None) -> str:
    """Return a rule as ``rule=`` takes it, by default at its usual size."""
    return f"{kind}:{RULES[kind].default if size is None else size:g}"


def rule_title(rule: str) -> str:
    """Return a rule in words: ``tree:6`` is "plain tree, depth = 6"."""
    kind, _, size = rule.partition(":")
    return f"{RULES[kind].name}, {RULES[kind].size_title.lower()} = {size}"


def as_rule(rule: Any) -> Rule:
    """Resolve ``rule=``: None, a rule, ``"name"``, ``"name:size"`` or an estimator."""
    if rule is None:
        return PrunedTree()
    if isinstance(rule, Rule):
        parents = [kind for kind in type(rule).__mro__ if kind is not Rule]
        built_in = any(kind.__module__.startswith("tasksim.") for kind in parents)
        return rule if built_in else OwnRule(rule)
    if not isinstance(rule, str):
        return Estimator(rule)
    name, colon, text = rule.partition(":")
    kind = RULES[check_choice("rule", name.strip().lower(), RULES)]
    try:
        size = float(text) if colon else float(kind.default)
    except ValueError:
        raise InputError(
            f"The size in rule {rule!r} is not a number. Write it as {name}:{kind.default}."
        ) from None
    return kind.build(int(size) if size.is_integer() else size)
