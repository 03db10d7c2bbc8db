# Three channels, so that the tokens of each can change while the others stay.
extends: cloud-nvidia-openclaw
metadata:
  name: cloud-nvidia-openclaw-token-rotation
spec:
  onboarding:
    lifecycle: token-rotation
    policyTier: open
    messaging: [telegram, discord, slack]
  state:
    credentialRefs:
      [NVIDIA_INFERENCE_API_KEY, TELEGRAM_BOT_TOKEN, DISCORD_BOT_TOKEN, SLACK_BOT_TOKEN, SLACK_APP_TOKEN]
