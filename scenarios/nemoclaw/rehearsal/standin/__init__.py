"""A fake NemoClaw, OpenShell and Docker, made of real processes, files and sockets.

`machine` sets it up for seatrial, and `entry_points` lists its programs. Every command is a new
Python process, so only the standard library is used, and slow modules are imported where needed.
"""
