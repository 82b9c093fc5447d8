"""What a run's trials may have missed of an output: rare branches, far tails and poles."""
