# OpenClaw on a Kimi model.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-kimi
spec:
  onboarding:
    model: moonshotai/kimi-k2.6
