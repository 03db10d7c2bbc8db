"""What a run holds of a machine: the target, its lock, its variables and the cleanup ledger."""
