# OpenClaw on an OpenAI-compatible endpoint, with the widest tier of presets.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-open
spec:
  onboarding:
    policyTier: open
