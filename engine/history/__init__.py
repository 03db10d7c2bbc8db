"""Questions about several stored runs: listing, comparing, flaky checks and coverage."""
