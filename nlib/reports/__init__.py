"""The reports that `nlib study` and `nlib select` write about a user's own data."""
