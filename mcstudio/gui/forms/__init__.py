"""Forms generated from parameters, and the editors in them."""
