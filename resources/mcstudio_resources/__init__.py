"""The icon, example studies and templates."""
