# NVIDIA first, and then an OpenAI-compatible endpoint.
extends: cloud-nvidia-openclaw
metadata:
  name: cloud-nvidia-openclaw-double-provider-switch
spec:
  onboarding:
    lifecycle: double-provider-switch
    switchTo:
      provider: openai-compatible
  state:
    credentialRefs: [NVIDIA_INFERENCE_API_KEY, COMPATIBLE_API_KEY]
