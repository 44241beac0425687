"""From a source to a `Dataset` and its splits."""
