"""Plans and results as lines of text. Nothing here knows of Textual."""
