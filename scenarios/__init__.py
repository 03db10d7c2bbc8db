"""The packs that ship with seatrial."""
