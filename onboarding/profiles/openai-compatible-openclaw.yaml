# OpenClaw on an OpenAI-compatible endpoint. With no endpointUrl, a run serves a scripted one.
extends: cloud-nvidia-openclaw
metadata:
  name: openai-compatible-openclaw
spec:
  onboarding:
    provider: openai-compatible
  state:
    credentialRefs: [COMPATIBLE_API_KEY]
