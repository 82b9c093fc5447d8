"""Draws plot descriptions with pyqtgraph."""
