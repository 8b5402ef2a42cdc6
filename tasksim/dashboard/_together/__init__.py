"""The tabs of the Learn together page: one module a tab, each with ``show(study)``."""
