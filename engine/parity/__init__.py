"""Parity: what has become of each assertion in the shell scripts that a pack replaces."""
