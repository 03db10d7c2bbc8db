"""The targets on the machine where seatrial runs, and how commands are started there."""
