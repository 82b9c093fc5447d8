"""Mergeable tallies and the intervals that they give. Plugins may use every module here."""
