"""The Streamlit side of tasksim. Internal: nothing here is a supported name."""
