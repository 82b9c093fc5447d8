"""Each module's `rows()` yields comparisons with peers."""
