"""The onboarding phase: profiles, flows, their assertions, and the expected states."""
