"""The feature score of Camargo and Engel: an input's mean absolute first-layer weight."""
