"""The lessons: their words, numbers and figures, which the page and the handout both show."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
