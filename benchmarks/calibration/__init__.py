"""Each module's `PROBLEMS` lists studies with known answers."""
