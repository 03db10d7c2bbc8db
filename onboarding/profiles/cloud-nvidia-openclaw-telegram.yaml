# OpenClaw with Telegram.
extends: cloud-nvidia-openclaw
metadata:
  name: cloud-nvidia-openclaw-telegram
spec:
  onboarding:
    messaging: [telegram]
  state:
    credentialRefs: [NVIDIA_INFERENCE_API_KEY, TELEGRAM_BOT_TOKEN]
