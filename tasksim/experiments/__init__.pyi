from ._figure1 import figure1 as figure1
from ._figure2 import figure2 as figure2
from ._figure3 import figure3 as figure3
from ._miniature import figure2_miniature as figure2_miniature
from ._sweep import sweep_rules as sweep_rules
