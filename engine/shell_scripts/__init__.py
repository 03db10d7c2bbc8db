"""Reads shell scripts and their output: PASS and FAIL lines, and places where one stops early."""
