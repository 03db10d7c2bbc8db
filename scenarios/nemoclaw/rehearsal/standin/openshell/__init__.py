"""The `openshell` command, and `ssh` into a sandbox."""
