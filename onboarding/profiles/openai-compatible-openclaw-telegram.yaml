# OpenClaw with Telegram, and no key.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-telegram
spec:
  onboarding:
    messaging: [telegram]
  state:
    credentialRefs: [COMPATIBLE_API_KEY, TELEGRAM_BOT_TOKEN]
