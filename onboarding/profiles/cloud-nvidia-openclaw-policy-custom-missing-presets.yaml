# Custom policy mode with no presets, which NemoClaw must refuse.
extends: cloud-nvidia-openclaw
metadata:
  name: cloud-nvidia-openclaw-policy-custom-missing-presets
spec:
  onboarding:
    lifecycle: policy-custom-missing-presets-negative
    policyMode: custom
