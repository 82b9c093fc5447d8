"""Units of measurement: what each word means, and how they are read, combined and printed."""
