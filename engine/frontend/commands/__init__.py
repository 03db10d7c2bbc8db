"""What each command does with a request, whichever front end asks for it."""
