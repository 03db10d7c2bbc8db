"""`seatrial prove`: runs each fault, to show that every check can fail."""
