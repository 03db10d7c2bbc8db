"""Makes text safe to store and show: it hides secrets, and escapes control characters."""
