"""Uploaded files, and the panel that turns them into tasks. All state is the visitor's own.

``choose_tasks`` draws the panel. ``uploaded_tasks`` gives the same tasks on any page without it.
"""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
