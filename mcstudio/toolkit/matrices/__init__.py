"""Numerics for matrices that are too large for LAPACK."""
