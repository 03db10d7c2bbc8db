"""Shell scripts that run as checks."""
