"""Clients for the inside of a sandbox: its files, its network and its agent."""
