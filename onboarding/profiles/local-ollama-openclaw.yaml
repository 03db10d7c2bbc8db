# OpenClaw on this machine's Ollama.
extends: cloud-nvidia-openclaw
metadata:
  name: local-ollama-openclaw
spec:
  onboarding:
    provider: ollama
  state:
    credentialRefs: []
