"""Finds, loads and checks plugins, and writes new ones to start from."""
