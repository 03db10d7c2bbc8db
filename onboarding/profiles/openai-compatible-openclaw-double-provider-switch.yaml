# One model first, and then another of the same endpoint.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-double-provider-switch
spec:
  onboarding:
    lifecycle: double-provider-switch
    switchTo:
      provider: openai-compatible
      model: seatrial/scripted-other
