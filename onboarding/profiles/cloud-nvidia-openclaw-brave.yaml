# OpenClaw with Brave web search.
extends: cloud-nvidia-openclaw
metadata:
  name: cloud-nvidia-openclaw-brave
spec:
  onboarding:
    features:
      webSearch: brave
  state:
    credentialRefs: [NVIDIA_INFERENCE_API_KEY, BRAVE_API_KEY]
