"""A study as plain data and as a file, and the one path that validates it."""
