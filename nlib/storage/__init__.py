"""Stored runs and their keys."""
