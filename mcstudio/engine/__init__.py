"""Runs a study: batches, workers, stop rules and run control."""
