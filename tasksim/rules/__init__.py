"""Decision rules: a transformer that is fitted once a task, a voter and a decider."""

from tasksim.rules._base import Rule
from tasksim.rules._estimator import Estimator
from tasksim.rules._geometric import Histogram, Neighbors
from tasksim.rules._network import Network
from tasksim.rules._trees import Forest, PrunedTree, Tree

__all__ = ["Estimator", "Forest", "Histogram", "Neighbors", "Network", "PrunedTree", "Rule", "Tree"]
