"""Clients for the host: the `nemoclaw` command, its files and its releases."""
