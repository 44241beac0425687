"""The replication of Camargo and Engel."""
