"""Samplers of directions."""
