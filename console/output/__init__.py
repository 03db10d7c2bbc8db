"""What the command line prints and writes: progress, summaries, tables and prompts."""
