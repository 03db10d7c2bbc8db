"""Helpers that the steps of every phase share: the instance, endpoints, prompts and retries."""
