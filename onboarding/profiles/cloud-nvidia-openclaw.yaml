# OpenClaw on NVIDIA's hosted models. It has no `setup`, so that it suits every base.
apiVersion: nemoclaw.io/v1
kind: NemoClawInstance
metadata:
  name: cloud-nvidia-openclaw
spec:
  onboarding:
    agent: openclaw
    provider: nvidia
    policyTier: balanced
  state:
    credentialRefs: [NVIDIA_INFERENCE_API_KEY]
