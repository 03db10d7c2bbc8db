name: Observe

# Records each attempt of a completed run. Its token can only read, so it can rerun nothing.
on:
  workflow_run:
    workflows: [CI, Scenarios, Parity]
    types: [completed]
    branches: [main]

permissions:
  actions: read
  contents: read

jobs:
  observe:
    # A fork's pull request can also come from a branch called main.
    if: github.event.workflow_run.event != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      RUN: ${{ github.event.workflow_run.id }}
      ATTEMPT: ${{ github.event.workflow_run.run_attempt }}
    steps:
      # This is the default branch, and never the code of the observed run.
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Record the attempts
        shell: bash
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: seatrial ci observe "$RUN" --attempt "$ATTEMPT" --output attempts.json
      - uses: actions/upload-artifact@v7
        with:
          name: attempts-${{ github.event.workflow_run.id }}-${{ github.event.workflow_run.run_attempt }}-${{ github.run_attempt }}
          path: attempts.json
