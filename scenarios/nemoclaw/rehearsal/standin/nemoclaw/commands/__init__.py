"""`nemoclaw COMMAND`: one module for each of `cli.COMMANDS`, with `main(args)`."""
