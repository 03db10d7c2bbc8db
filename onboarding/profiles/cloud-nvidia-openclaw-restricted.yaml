# OpenClaw on NVIDIA's hosted models, with no policy presets.
extends: cloud-nvidia-openclaw
metadata:
  name: cloud-nvidia-openclaw-restricted
spec:
  onboarding:
    policyTier: restricted
