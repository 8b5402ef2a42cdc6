from . import data as data
from . import distributions as distributions
from . import experiments as experiments
from . import multitask as multitask
from . import rules as rules
from . import transfer as transfer
from ._cluster import cluster as cluster
from ._errors import InputError as InputError
from ._report import write_report as write_report
from ._task import Task as Task
from .data import read_table as read_table
from .data import read_tasks as read_tasks
from .similarity._cells import CellTable as CellTable
from .similarity._classes import class_similarity as class_similarity
from .similarity._empirical import empirical_similarity as empirical_similarity
from .similarity._exact import exact_similarity as exact_similarity
from .similarity._matrix import similarity_matrix as similarity_matrix
from .similarity._recovered import recovered_similarity as recovered_similarity
from .transfer import compare as compare
from .transfer._pretrained import rank_models as rank_models

__version__: str
