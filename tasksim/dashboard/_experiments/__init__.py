"""The tabs of the Languages and Pre-training pages."""
