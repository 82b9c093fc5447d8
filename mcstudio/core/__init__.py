"""Plain data, records, kernels, tasks and errors: what every other layer is made of."""
