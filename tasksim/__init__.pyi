from . import data as data
from . import distributions as distributions
from . import experiments as experiments
from . import multitask as multitask
from . import rules as rules
from . import similarity as similarity
from . import transfer as transfer
from ._base import InputError as InputError
from ._base import cluster as cluster
from ._columns import NewRowsWarning as NewRowsWarning
from ._differences import differences as differences
from ._reports import write_report as write_report
from ._tasks import Task as Task
from .data import read_table as read_table
from .data import read_tasks as read_tasks
from .similarity import CellTable as CellTable
from .similarity import class_similarity as class_similarity
from .similarity import empirical_similarity as empirical_similarity
from .similarity import exact_similarity as exact_similarity
from .similarity import recovered_similarity as recovered_similarity
from .similarity import similarity_matrix as similarity_matrix
from .transfer import compare as compare
from .transfer import rank_models as rank_models

__version__: str
