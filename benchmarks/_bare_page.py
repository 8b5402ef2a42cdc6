"""The baseline of ``benchmarks.browser``: one slider and one chart of 750 markers."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

seed = st.slider("Angle", 0, 90, 45)
x, y = np.random.default_rng(seed).uniform(-1, 1, (2, 750))
st.plotly_chart(go.Figure(go.Scatter(x=x, y=y, mode="markers")), key="chart")
