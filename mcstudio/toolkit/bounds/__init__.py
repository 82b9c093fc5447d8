"""What a formula can do where no point has fallen: interval arithmetic, and searches that are built on it."""
