"""Find the wrong labels of a data set, and estimate how many there are. docs/audit.md describes the method."""
