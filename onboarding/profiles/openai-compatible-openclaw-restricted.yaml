# OpenClaw on an OpenAI-compatible endpoint, with no policy presets.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-restricted
spec:
  onboarding:
    policyTier: restricted
