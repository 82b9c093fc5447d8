"""Sources of uniform numbers."""
