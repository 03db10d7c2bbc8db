"""`nemoclaw <name> ACTION`: the functions in `cli.ACTIONS`, which take `(sandbox, args)`."""
