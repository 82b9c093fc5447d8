"""What the window, the command line and scripts do with studies and runs. It has no Qt."""
