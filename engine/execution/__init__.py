"""Runs one step: the `ctx` that it is given, its expectations, its deadline and its evidence."""
