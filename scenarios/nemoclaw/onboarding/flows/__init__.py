"""Onboarding flows: sequences of actions, each followed by a check of its result."""
