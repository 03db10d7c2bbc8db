"""Reading and writing files: text, YAML, JSON lines, and atomic replacement.

Nothing here knows what a file means. Each mistake in one is named by file, line and cause.
"""
