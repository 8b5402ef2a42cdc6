"""How similar are two prediction tasks, and will one help to learn the other?

The public names are listed in ``__init__.pyi`` and load on first use, so that
``import tasksim`` and ``tasksim --help`` do not wait for scikit-learn.
"""

import lazy_loader

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
