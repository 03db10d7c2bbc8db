"""Wraps an existing shell script as a check, and reads its PASS and FAIL lines."""
