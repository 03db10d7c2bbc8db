# OpenClaw with Discord.
extends: cloud-nvidia-openclaw
metadata:
  name: cloud-nvidia-openclaw-discord
spec:
  onboarding:
    messaging: [discord]
  state:
    credentialRefs: [NVIDIA_INFERENCE_API_KEY, DISCORD_BOT_TOKEN]
