from ._compute import differences as differences
from ._inputs import share_outside as share_outside
from ._labels import LabelChange as LabelChange
from ._result import Differences as Differences
from ._result import Finding as Finding
