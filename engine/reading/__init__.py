"""Readers for the files that people write. Each mistake is named by file, line and cause."""
