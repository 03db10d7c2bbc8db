# The same, with the widest tier of presets.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-open
spec:
  onboarding:
    policyTier: open
