"""Questions about several stored runs: listing, comparing, triage, flaky checks and coverage."""
