# Hermes with Tavily web search.
extends: cloud-nvidia-hermes
metadata:
  name: cloud-nvidia-hermes-tavily
spec:
  onboarding:
    features:
      webSearch: tavily
  state:
    credentialRefs: [NVIDIA_INFERENCE_API_KEY, TAVILY_API_KEY]
