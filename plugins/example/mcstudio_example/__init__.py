"""An example of a plugin package for MC Studio."""
