"""Errors, notes, text, jobs and progress, seeds, output, and the base of all results."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
