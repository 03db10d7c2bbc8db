"""Stand-ins for NemoClaw, OpenShell and Docker, played with real processes, files and sockets.

Every call starts an interpreter, so these modules use the standard library only and import its
slow parts late. `machine` is the way in for the rest of seatrial.
"""
