# Hermes on NVIDIA's hosted models.
extends: cloud-nvidia-openclaw
metadata:
  name: cloud-nvidia-hermes
spec:
  onboarding:
    agent: hermes
