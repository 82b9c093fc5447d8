"""Runs on disk: their folders and formats, and the files exported from them."""
