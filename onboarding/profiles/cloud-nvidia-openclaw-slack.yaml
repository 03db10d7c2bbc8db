# OpenClaw with Slack.
extends: cloud-nvidia-openclaw
metadata:
  name: cloud-nvidia-openclaw-slack
spec:
  onboarding:
    messaging: [slack]
  state:
    credentialRefs: [NVIDIA_INFERENCE_API_KEY, SLACK_BOT_TOKEN, SLACK_APP_TOKEN]
