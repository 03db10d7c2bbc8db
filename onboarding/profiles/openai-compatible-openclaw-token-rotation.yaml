# Three channels, so that the tokens of each can change while the others stay. It needs no key.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-token-rotation
spec:
  onboarding:
    lifecycle: token-rotation
    policyTier: open
    messaging: [telegram, discord, slack]
  state:
    credentialRefs:
      [COMPATIBLE_API_KEY, TELEGRAM_BOT_TOKEN, DISCORD_BOT_TOKEN, SLACK_BOT_TOKEN, SLACK_APP_TOKEN]
