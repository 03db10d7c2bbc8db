"""`nemoclaw <name> VERB ...`: a module for each, with `main(sandbox, args)`."""
