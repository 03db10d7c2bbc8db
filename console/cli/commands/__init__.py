"""One module for each subcommand, which defines `command`. It is imported when it is used."""
