"""What the SSH and Docker targets share. It asks a machine only for a POSIX shell and its tools."""
