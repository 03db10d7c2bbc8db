name: Scenarios

on:
  workflow_dispatch:
    inputs:
      scenarios:
        description: IDs, aliases or globs, with spaces between them
        default: ubuntu-repo-cloud-openclaw
        required: true
      suites:
        description: Run these suites instead, with commas between them
      target:
        description: The runner itself, or the stand-in
        type: choice
        options: [local, rehearsal]
      repository:
        description: The NemoClaw repository
        default: NVIDIA/NemoClaw
      ref:
        description: Its branch, tag or commit
        default: main

permissions:
  contents: read

defaults:
  run:
    shell: bash

# Inputs reach a shell only as variables, so that their text cannot become a command.
env:
  SEATRIAL_TARGET: ${{ inputs.target }}
  E2E_SUITE_FILTER: ${{ inputs.suites }}

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      commit: ${{ steps.product.outputs.commit }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Pin the build, so that every job tests the same one
        id: product
        if: inputs.target == 'local'
        uses: actions/checkout@v4
        with:
          repository: ${{ inputs.repository }}
          ref: ${{ inputs.ref }}
          path: product
          persist-credentials: false
      - name: Plan
        id: plan
        env:
          SCENARIOS: ${{ inputs.scenarios }}
        run: |
          read -ra names <<< "$SCENARIOS"
          seatrial plan --json -- "${names[@]}" > plan.json
          matrix=$(seatrial ci matrix -- "${names[@]}")
          echo "matrix=${matrix//$'\n'/}" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: plan.json

  run:
    name: ${{ matrix.name }}
    needs: plan
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 200
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - if: inputs.target == 'local'
        uses: actions/checkout@v4
        with:
          repository: ${{ inputs.repository }}
          ref: ${{ needs.plan.outputs.commit }}
          path: product
          persist-credentials: false
      - name: Run
        env:
          SCENARIOS: ${{ matrix.scenarios }}
          # A job gets only the secrets that its scenarios need.
          NVIDIA_INFERENCE_API_KEY: ${{ contains(matrix.secrets, 'NVIDIA_INFERENCE_API_KEY') && secrets.NVIDIA_API_KEY || '' }}
          BRAVE_API_KEY: ${{ contains(matrix.secrets, 'BRAVE_API_KEY') && secrets.BRAVE_API_KEY || '' }}
        run: |
          read -ra names <<< "$SCENARIOS"
          options=(--out out)
          [ "$SEATRIAL_TARGET" = local ] && options+=(--set nemoclaw.checkout=product)
          # Only GitHub's own runners are thrown away afterwards.
          [ "$RUNNER_ENVIRONMENT" = github-hosted ] && options+=(--disposable local)
          exec seatrial run --headless "${options[@]}" -- "${names[@]}"
      - name: Finish any cleanup that a cancelled run left
        if: always()
        run: seatrial clean
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.name }}
          path: out/runs
          overwrite: true

  merge:
    needs: [plan, run]
    if: always() && needs.plan.result == 'success'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: actions/download-artifact@v4
        with:
          name: plan
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - name: Merge, and write the summary
        run: seatrial merge --expect plan.json --out out shards/*
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: out
          overwrite: true
