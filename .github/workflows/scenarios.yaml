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
        description: Install the product on the runner itself, or use the stand-in
        type: choice
        options: [local, rehearsal]
        default: local
        required: true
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

# Artifacts are named by attempt, so that a re-run replaces no record of a failure.
jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      attempt: ${{ github.run_attempt }}
      matrix: ${{ steps.plan.outputs.matrix }}
      commit: ${{ steps.product.outputs.commit }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Pin the build, so that every job tests the same one
        id: product
        if: inputs.target == 'local'
        uses: actions/checkout@v7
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
          # This workflow installs no agent host. The summary names what is left out.
          matrix=$(seatrial ci matrix --without agent-host --plan plan.json -- "${names[@]}")
          echo "matrix=${matrix//$'\n'/}" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v7
        with:
          name: plan-${{ github.run_attempt }}
          path: plan.json

  run:
    name: ${{ matrix.name }}
    needs: plan
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 200
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    env:
      SHARD: shards/${{ matrix.name }}/${{ github.run_attempt }}
    steps:
      # If the runner is lost, this keeps the merge from taking an older attempt for the newest.
      - name: Record that this attempt began
        run: |
          mkdir -p "$RUNNER_TEMP/$SHARD"
          date > "$RUNNER_TEMP/$SHARD/began"
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.name }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/shards
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - if: inputs.target == 'local'
        uses: actions/checkout@v7
        with:
          repository: ${{ inputs.repository }}
          ref: ${{ needs.plan.outputs.commit }}
          path: product
          persist-credentials: false
      - name: Run
        env:
          SCENARIOS: ${{ matrix.scenarios }}
          # For looking up releases. seatrial does not pass it to the product.
          GITHUB_TOKEN: ${{ github.token }}
          # A job gets only the secrets that its scenarios need.
          NVIDIA_INFERENCE_API_KEY: ${{ contains(matrix.secrets, 'NVIDIA_INFERENCE_API_KEY') && secrets.NVIDIA_API_KEY || '' }}
          BRAVE_API_KEY: ${{ contains(matrix.secrets, 'BRAVE_API_KEY') && secrets.BRAVE_API_KEY || '' }}
        run: |
          read -ra names <<< "$SCENARIOS"
          options=(--out "$RUNNER_TEMP/$SHARD")
          [ "$SEATRIAL_TARGET" = local ] && options+=(--set nemoclaw.checkout=product)
          # Only GitHub's own runners are thrown away afterwards.
          [ "$RUNNER_ENVIRONMENT" = github-hosted ] && options+=(--disposable local)
          exec seatrial run --headless "${options[@]}" -- "${names[@]}"
      - name: Finish any cleanup that a cancelled run left
        if: always()
        run: |
          # By name, since a self-hosted runner may hold what other people's runs left.
          shopt -s nullglob
          for journal in "$RUNNER_TEMP/$SHARD"/runs/*/events.jsonl; do
            seatrial clean "${journal%/*}"
          done
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.name }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/shards
          overwrite: true

  merge:
    needs: [plan, run]
    if: always() && needs.plan.result == 'success'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: actions/download-artifact@v8
        with:
          name: plan-${{ needs.plan.outputs.attempt }}
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - name: Merge the newest attempt of each job, and write the summary
        env:
          JOBS: ${{ needs.run.result }}
        run: |
          shopt -s nullglob
          runs=()
          for job in shards/*; do
            attempts=("$job"/*)
            newest=$(printf '%s\n' "${attempts[@]##*/}" | sort -n | tail -n 1)
            runs+=("$job/$newest"/runs/*)
          done
          seatrial merge --expect plan.json --out out "${runs[@]}"
          if [ "$JOBS" != success ]; then
            problem="The results pass, but the jobs ended in $JOBS: one failed outside its run, or never began."
            echo "::error::$problem"
            printf '\n**%s**\n' "$problem" >> "$GITHUB_STEP_SUMMARY"
            exit 1
          fi
      - name: Show the earlier attempts
        if: always()
        run: |
          shopt -s nullglob
          for job in shards/*; do
            attempts=("$job"/*)
            read -ra numbers <<< "$(printf '%s\n' "${attempts[@]##*/}" | sort -n | tr '\n' ' ')"
            for number in "${numbers[@]:0:${#numbers[@]}-1}"; do
              verdict=$(sed -n 's/^verdict: //p' "$job/$number/reports/result.yaml" || true)
              note="Attempt $number of ${job#*/}: ${verdict:-no result}. See the artifact shard-${job#*/}-$number."
              echo "::warning::$note"
              printf '\n%s\n' "$note" >> "$GITHUB_STEP_SUMMARY"
              # For its tables alone: the merge has given the verdict.
              seatrial compare "$job/$number" "$job/${numbers[${#numbers[@]}-1]}" || true
            done
          done
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: reports-${{ github.run_attempt }}
          path: out
