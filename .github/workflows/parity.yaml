name: Parity

on:
  workflow_dispatch:
    inputs:
      script:
        description: The legacy script, as the parity map names it
        default: test-full-e2e.sh
        required: true
      scenario:
        description: The scenario that replaces it
        default: ubuntu-repo-cloud-openclaw
        required: true
      strict:
        description: Fail where evidence is lacking, and on a map with off-list words
        type: boolean
        default: false
      target:
        description: Where the scenario runs. The script always installs the product on its runner
        type: choice
        options: [local, rehearsal]
        default: local
        required: true
      repository:
        description: The NemoClaw repository
        default: NVIDIA/NemoClaw
      ref:
        description: A tag or commit that still has the scripts and their map
        required: true

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  SCRIPT: ${{ inputs.script }}
  MAP: product/test/e2e/docs/parity-map.yaml

# Each side installs the product, so each has a runner to itself.
# Artifacts are named by attempt, so that a re-run replaces no record of a failure.
jobs:
  legacy:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    outputs:
      attempt: ${{ github.run_attempt }}
    steps:
      - name: Refuse a runner that is not thrown away afterwards
        run: |
          if [ "$RUNNER_ENVIRONMENT" != github-hosted ]; then
            echo "::error::A legacy script replaces the machine's install, so it needs a GitHub-hosted runner."
            exit 1
          fi
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: actions/checkout@v7
        with:
          repository: ${{ inputs.repository }}
          ref: ${{ inputs.ref }}
          path: product
          persist-credentials: false
      - name: Run the script
        working-directory: product
        env:
          NVIDIA_API_KEY: ${{ secrets.NVIDIA_API_KEY }}
          BRAVE_API_KEY: ${{ secrets.BRAVE_API_KEY }}
          NEMOCLAW_NON_INTERACTIVE: "1"
          NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE: "1"
        run: |
          # Onboarding may use a key that it finds, so only a script that names this one gets it.
          grep -q BRAVE_API_KEY "test/e2e/$SCRIPT" || unset BRAVE_API_KEY
          # GitHub masks a secret in the job's log, but not in an artifact or once it is encoded.
          # The wrapper on the PATH is not used, because it would pass LD_LIBRARY_PATH to the script.
          exec "$RUNNER_TEMP/seatrial/bin/seatrial" parity record \
            --secret NVIDIA_API_KEY --secret BRAVE_API_KEY "test/e2e/$SCRIPT" "$RUNNER_TEMP/legacy.log"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: legacy-${{ github.run_attempt }}
          path: ${{ runner.temp }}/legacy.log

  scenario:
    runs-on: ubuntu-latest
    timeout-minutes: 200
    outputs:
      attempt: ${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: actions/checkout@v7
        with:
          repository: ${{ inputs.repository }}
          ref: ${{ inputs.ref }}
          path: product
          persist-credentials: false
      - name: Run the scenario
        env:
          SCENARIO: ${{ inputs.scenario }}
          SEATRIAL_TARGET: ${{ inputs.target }}
          # For looking up releases. seatrial does not pass it to the product.
          GITHUB_TOKEN: ${{ github.token }}
          NVIDIA_INFERENCE_API_KEY: ${{ secrets.NVIDIA_API_KEY }}
          BRAVE_API_KEY: ${{ secrets.BRAVE_API_KEY }}
        run: |
          options=(--out "$RUNNER_TEMP/out" --parity-map "$MAP")
          [ "$SEATRIAL_TARGET" = local ] && options+=(--set nemoclaw.checkout=product)
          # Only GitHub's own runners are thrown away afterwards.
          [ "$RUNNER_ENVIRONMENT" = github-hosted ] && options+=(--disposable local)
          exec seatrial run --headless "${options[@]}" -- "$SCENARIO"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: scenario-${{ github.run_attempt }}
          path: ${{ runner.temp }}/out

  compare:
    needs: [legacy, scenario]
    if: "!cancelled()"
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      STRICT: ${{ inputs.strict && '--strict' || '' }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: actions/checkout@v7
        with:
          repository: ${{ inputs.repository }}
          ref: ${{ inputs.ref }}
          path: product
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: legacy-${{ needs.legacy.outputs.attempt }}
          path: sides/legacy
      - uses: actions/download-artifact@v8
        if: always()
        with:
          name: scenario-${{ needs.scenario.outputs.attempt }}
          path: sides/scenario
      - name: Compare
        run: |
          mkdir -p parity
          seatrial parity compare ${STRICT:+--strict} --map "$MAP" --script "$SCRIPT" \
            --legacy sides/legacy/legacy.log --run sides/scenario --report parity/divergence.json
      - name: Check the map
        if: always()
        run: seatrial parity check ${STRICT:+--strict} "$MAP"
      - name: Count the gaps
        if: always()
        run: |
          mkdir -p parity
          seatrial coverage --parity-map "$MAP" --out sides/scenario --json > parity/coverage.json
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: parity-${{ github.run_attempt }}
          path: parity
