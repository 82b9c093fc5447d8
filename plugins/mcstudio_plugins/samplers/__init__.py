"""The samplers, by kind."""
