"""A stack: K multilayer perceptrons of one architecture, stored and trained as one set of tensors."""
