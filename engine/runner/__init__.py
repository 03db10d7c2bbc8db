"""Runs whole scenarios and whole runs, and everything else that acts on a target or a run.

`run.run_plan` is the way in. `ledger_replay`, `doctor`, `query` and `merge` are the others.
"""
