"""The `docker://` target, and the client for any target's Docker engine."""
