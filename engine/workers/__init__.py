"""Worker processes, and what keeps their code from affecting the supervisor.

This covers starting and killing a worker, signals, stray output, threads and child processes.
Nothing here knows what a scenario is.
"""
