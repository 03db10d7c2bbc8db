"""`nemoclaw COMMAND ...`: a module for each, with `main(world, args)`."""
