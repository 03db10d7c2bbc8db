"""The record of a run: its events, how they are written and read, and what they add up to.

Every screen, report and exit code is derived from the results that are defined here.
"""
