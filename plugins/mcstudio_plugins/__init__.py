"""The built-in samplers and estimators, written against the public API alone."""
