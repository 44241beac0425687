"""Train models on one device."""
