# OpenClaw with Slack, and no key.
extends: openai-compatible-openclaw
metadata:
  name: openai-compatible-openclaw-slack
spec:
  onboarding:
    messaging: [slack]
  state:
    credentialRefs: [COMPATIBLE_API_KEY, SLACK_BOT_TOKEN, SLACK_APP_TOKEN]
