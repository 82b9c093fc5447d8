"""Runs a study once for each value of a setting, or for each named scenario, all on one seed."""
