# For help in an editor, run `seatrial schema > manifest.schema.json`, and take out one # here:
# # yaml-language-server: $schema=manifest.schema.json
apiVersion: nemoclaw.io/v1
kind: NemoClawInstance
metadata:
  name: "team"
spec:
  onboarding:
    agent: openclaw  # or hermes
    provider: nvidia  # or ollama, or openai-compatible with an endpointUrl
    model: nvidia/nemotron-3-super-120b-a12b
    policyTier: balanced  # or restricted, open, personal
    # policyPresets: [npm, github, telegram, brave]  # in place of the tier's
    # messaging: [telegram]  # and discord, slack
    # features: {webSearch: brave}
    # gateway: {port: 8180}  # a gateway, and so a model, apart from your other sandboxes'
  # The variables that hold its secrets. Without this list, the needed ones are implied.
  # state: {credentialRefs: [NVIDIA_INFERENCE_API_KEY, TELEGRAM_BOT_TOKEN, BRAVE_API_KEY]}
