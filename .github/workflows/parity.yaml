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
        description: Where the scenario runs
        type: choice
        options: [local, rehearsal]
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
jobs:
  legacy:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          repository: ${{ inputs.repository }}
          ref: ${{ inputs.ref }}
          path: product
          persist-credentials: false
      - name: Run the script
        env:
          NVIDIA_API_KEY: ${{ secrets.NVIDIA_API_KEY }}
          NEMOCLAW_NON_INTERACTIVE: "1"
          NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE: "1"
        run: |
          # Only its markers are kept: GitHub masks a secret in a log, but not in an artifact.
          (cd product && bash "test/e2e/$SCRIPT") 2>&1 | while IFS= read -r line; do
            line=${line//"${NVIDIA_API_KEY:-no key}"/[redacted]}
            printf '| %s\n' "$line"
            case $line in *PASS* | *FAIL*) printf '%s\n' "$line" >> legacy.log ;; esac
          done
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: legacy
          path: legacy.log
          overwrite: true

  scenario:
    runs-on: ubuntu-latest
    timeout-minutes: 200
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: actions/checkout@v4
        with:
          repository: ${{ inputs.repository }}
          ref: ${{ inputs.ref }}
          path: product
          persist-credentials: false
      - name: Run the scenario
        env:
          SCENARIO: ${{ inputs.scenario }}
          SEATRIAL_TARGET: ${{ inputs.target }}
          NVIDIA_INFERENCE_API_KEY: ${{ secrets.NVIDIA_API_KEY }}
        run: |
          options=(--out out --parity-map "$MAP")
          [ "$SEATRIAL_TARGET" = local ] && options+=(--set nemoclaw.checkout=product --disposable local)
          exec seatrial run --headless "${options[@]}" -- "$SCENARIO"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: scenario
          path: out
          overwrite: true

  compare:
    needs: [legacy, scenario]
    if: "!cancelled()"
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      STRICT: ${{ inputs.strict && '--strict' || '' }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: actions/checkout@v4
        with:
          repository: ${{ inputs.repository }}
          ref: ${{ inputs.ref }}
          path: product
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: sides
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
        uses: actions/upload-artifact@v4
        with:
          name: parity
          path: parity
          overwrite: true
