"""The ways to install NemoClaw, each through its own installer, and their cleanup."""
