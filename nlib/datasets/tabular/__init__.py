"""From a table as people save it to arrays of inputs and targets."""
