"""The `ssh://` target, which drives OpenSSH's own client."""
