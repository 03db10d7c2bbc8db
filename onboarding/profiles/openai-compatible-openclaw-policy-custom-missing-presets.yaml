# Custom policy mode with no presets, which NemoClaw must refuse. It needs no key.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-policy-custom-missing-presets
spec:
  onboarding:
    lifecycle: policy-custom-missing-presets-negative
    policyMode: custom
