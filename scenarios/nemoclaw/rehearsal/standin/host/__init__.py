"""The fake host: its platforms, its Docker engine and its small programs."""
