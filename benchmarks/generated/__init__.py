"""Random problems with closed-form answers. One seed gives one problem: see `problems.generate`."""
