"""`seatrial apply`: finding, reading and setting up the user's own sandboxes."""
