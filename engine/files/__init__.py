"""Reading and writing files: text, YAML, JSON lines, and atomic replacement.

Nothing here interprets a file's data. Errors name the file, the line and the cause.
"""
