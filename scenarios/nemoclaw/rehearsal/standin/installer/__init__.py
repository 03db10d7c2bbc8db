"""How NemoClaw gets onto the machine: its releases, their download and their installers."""
