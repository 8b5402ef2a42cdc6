"""Results drawn as Plotly figures. Internal: nothing here is a supported name."""
