"""Formulas, from text to tokens, a tree, a graph of steps, and instructions for one compiled interpreter."""
