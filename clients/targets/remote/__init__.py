"""What the SSH and Docker targets share. It needs only a POSIX shell and its tools there."""
