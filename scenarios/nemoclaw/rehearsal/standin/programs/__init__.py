"""The programs in a sandbox: a module for each, with `main(container, args)`."""
