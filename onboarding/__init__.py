"""Onboarding manifests."""
