"""Clients for the OpenShell gateway: its policy, its inference route and its providers."""
