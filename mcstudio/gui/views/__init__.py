"""The four views on the right of the window."""
