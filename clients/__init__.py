"""How things are reached. Clients act and observe, and decide no verdict."""
