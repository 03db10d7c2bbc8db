"""The programs inside a sandbox, and the network as they see it."""
