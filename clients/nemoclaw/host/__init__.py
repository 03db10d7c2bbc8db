"""Clients for the host's side: the `nemoclaw` command, and the files that it keeps."""
