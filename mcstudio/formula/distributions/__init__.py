"""Distributions: how they are typed, their mathematics, and fast ways to draw from them."""
