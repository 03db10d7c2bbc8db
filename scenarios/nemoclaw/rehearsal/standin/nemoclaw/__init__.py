"""The `nemoclaw` command, and what it keeps on the host."""
