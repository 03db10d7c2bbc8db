"""Exploration: walks that take a product through its states and disturb its commands.

A pack declares a `model`. The `planner` turns it and a seed into moves, and a `Walk` is the suite
of those moves. At run time the `walker` performs each, the `rules` judge it, and `shrinking` cuts a
failing sequence down to one that can be replayed.
"""
