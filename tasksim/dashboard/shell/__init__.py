"""What every page is made of: its frame, link, controls, charts, messages and slow work."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
