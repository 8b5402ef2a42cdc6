"""Launcher: ``tasksim`` and ``streamlit run app.py`` both start here.

Navigation lives in the package because, were it in a script beside ``pages/``, Streamlit
would bypass it when the first request to a server is a deep link.
"""

from pathlib import Path

import streamlit as st

import tasksim
from tasksim.dashboard._preload import preload

app = st.App(Path(tasksim.__file__).parent / "dashboard" / "main.py", lifespan=preload)
