"""The replication of Silva (2022)."""
