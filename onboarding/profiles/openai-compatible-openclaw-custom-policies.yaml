# Just two presets, with no key.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-custom-policies
spec:
  onboarding:
    policyMode: custom
    policyPresets: [npm, pypi]
