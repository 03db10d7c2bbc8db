# Hermes with Discord.
extends: cloud-nvidia-hermes
metadata:
  name: cloud-nvidia-hermes-discord
spec:
  onboarding:
    messaging: [discord]
  state:
    credentialRefs: [NVIDIA_INFERENCE_API_KEY, DISCORD_BOT_TOKEN]
