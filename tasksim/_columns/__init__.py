"""What a column holds: numbers, dates, spellings and kinds, the encoder, and checks on values."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
