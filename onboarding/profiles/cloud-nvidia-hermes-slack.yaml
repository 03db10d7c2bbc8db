# Hermes with Slack.
extends: cloud-nvidia-hermes
metadata:
  name: cloud-nvidia-hermes-slack
spec:
  onboarding:
    messaging: [slack]
  state:
    credentialRefs: [NVIDIA_INFERENCE_API_KEY, SLACK_BOT_TOKEN, SLACK_APP_TOKEN]
