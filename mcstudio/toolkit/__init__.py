"""Numerics that plugins share, so that none of them imports another."""
