"""The Textual console: the app, its screens and its widgets.

This file imports nothing, since headless commands use `jobs` and `launcher` without Textual.
"""
