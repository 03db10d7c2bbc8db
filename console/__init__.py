"""The faces of seatrial. They show plans and results, and decide no verdict."""
