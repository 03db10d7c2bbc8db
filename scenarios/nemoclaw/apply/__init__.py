"""The operator's own instances, which outlast any run: finding, reading and setting them up."""
