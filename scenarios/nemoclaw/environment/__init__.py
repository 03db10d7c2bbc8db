"""The environment phase: platforms, requirements, installs, and the checks of an install."""
