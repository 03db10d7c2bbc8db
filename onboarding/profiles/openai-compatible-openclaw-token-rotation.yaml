# Two channels, so that one token can change while the other stays. It needs no key.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-token-rotation
spec:
  onboarding:
    lifecycle: token-rotation
    messaging: [telegram, discord]
  state:
    credentialRefs: [COMPATIBLE_API_KEY, TELEGRAM_BOT_TOKEN, DISCORD_BOT_TOKEN]
