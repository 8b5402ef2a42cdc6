"""Results as HTML files that need no network, and the words that they share with the pages."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
