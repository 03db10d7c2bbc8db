# OpenClaw with Discord, and no key.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-discord
spec:
  onboarding:
    messaging: [discord]
  state:
    credentialRefs: [COMPATIBLE_API_KEY, DISCORD_BOT_TOKEN]
