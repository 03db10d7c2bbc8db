# Two channels, so that one token can change while the other stays.
extends: cloud-nvidia-openclaw
metadata:
  name: cloud-nvidia-openclaw-token-rotation
spec:
  onboarding:
    lifecycle: token-rotation
    messaging: [telegram, discord]
  state:
    credentialRefs: [NVIDIA_INFERENCE_API_KEY, TELEGRAM_BOT_TOKEN, DISCORD_BOT_TOKEN]
