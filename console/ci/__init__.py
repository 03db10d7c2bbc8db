"""`new ci`: the workflow for a user's repository, and the GitHub action that it uses."""
