# OpenClaw with a chosen model, and just two presets.
extends: cloud-nvidia-openclaw
metadata:
  name: cloud-nvidia-openclaw-custom-policies
spec:
  onboarding:
    model: nvidia/nemotron-3-super-120b-a12b
    policyMode: custom
    policyPresets: [npm, pypi]
