"""The Textual console: the app, its screens and its widgets.

This file stays empty, since headless commands use `jobs` and `launcher` without loading Textual.
"""
