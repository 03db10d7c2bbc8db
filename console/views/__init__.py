"""Plans and results as styled lines, for the console and the command line. No Textual here."""
