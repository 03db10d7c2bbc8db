"""The machine on which seatrial itself runs: starting commands, and finding processes."""
