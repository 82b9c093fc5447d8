"""Point sets in the unit cube."""
