"""The toy distributions of Explore, Lessons and Figure 1: in links, picked and drawn."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
