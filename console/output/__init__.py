"""What the command line prints and writes: progress, summaries, prompts and files."""
