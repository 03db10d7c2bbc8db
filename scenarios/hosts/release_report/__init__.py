"""The release report: automated and manual results of several runs, as one Markdown page."""
