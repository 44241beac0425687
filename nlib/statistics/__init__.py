"""Pure functions for statistics over repeats, and for the tables of runs that they are computed from."""
