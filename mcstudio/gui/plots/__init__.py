"""Draws plot descriptions.

pyqtgraph turns arrays into Qt's shapes and colours. They are painted without its scene, so that the axes
and the layers that have not changed cost nothing in a frame.
"""
