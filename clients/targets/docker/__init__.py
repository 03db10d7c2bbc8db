"""The client for a target's Docker engine. The `docker://` target is in `container`."""
