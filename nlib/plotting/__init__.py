"""Plots in one shared style."""
