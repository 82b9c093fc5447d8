"""Standard normal samplers."""
