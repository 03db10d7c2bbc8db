"""The machine that a run uses: its target, its lock, its variables and the cleanup ledger."""
