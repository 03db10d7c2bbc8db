"""What `nemoclaw onboard` does: it reads a `request`, and runs the `steps`."""
