"""Evolutionary multitasking: one population searches several objectives."""
