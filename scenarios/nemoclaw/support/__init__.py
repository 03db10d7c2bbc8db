"""What the steps of every phase share: the run's instance, recording endpoints and retries."""
