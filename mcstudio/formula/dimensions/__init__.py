"""Checks the units in a formula before it runs, and rewrites it in plain numbers."""
