name: seatrial
description: >-
  Installs seatrial and the agent hosts that the scenarios need, runs them, and posts what is new
  since earlier runs. `seatrial new ci --force` renews a copy of this file.

inputs:
  scenarios:
    description: The selection, as for `seatrial run`, with spaces between its words.
    default: --all
  packs:
    description: Packs besides those of seatrial.toml, with spaces between them.
  options:
    description: More options for `seatrial run`, with spaces between them.
  seatrial:
    description: A pip requirement. The default is the seatrial that holds this action.
  install-hosts:
    description: Set it to false if the job installs the agent hosts itself.
    default: "true"
  name:
    description: Names the history and the artifact. Each job needs a name of its own.
    default: seatrial
  keep:
    description: How many runs the history keeps.
    default: "30"
  working-directory:
    description: The folder that holds seatrial.toml.
    default: .

# Inputs reach a shell only as variables, so that their text cannot become a command.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        # The product under test must not find this Python on its PATH.
        update-environment: false

    - name: Install seatrial
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ inputs.seatrial }}
      run: |
        PYTHON=${PYTHON:-$(command -v python3)}
        # On a self-hosted runner, this Python may not find its own library otherwise.
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        wanted=("$SOURCE")
        [ "$SOURCE" ] || wanted=(-c "$GITHUB_ACTION_PATH/../../constraints.txt" "$GITHUB_ACTION_PATH/../..")
        "$PYTHON" -m venv "$RUNNER_TEMP/seatrial"
        "$RUNNER_TEMP/seatrial/bin/pip" install --quiet --no-compile "${wanted[@]}"
        mkdir -p "$RUNNER_TEMP/bin"
        printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' \
          "$LD_LIBRARY_PATH" "$RUNNER_TEMP/seatrial/bin/seatrial" > "$RUNNER_TEMP/bin/seatrial"
        chmod +x "$RUNNER_TEMP/bin/seatrial"
        echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

    - name: Choose the scenarios
      id: plan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SCENARIOS: ${{ inputs.scenarios }}
        PACKS: ${{ inputs.packs }}
      run: |
        set -f
        # shellcheck disable=SC2206
        words=($SCENARIOS)
        for pack in $PACKS; do words+=(--pack "$pack"); done
        # This leaves out checklists, which need a tester, and names them in the summary.
        seatrial ci needs "${words[@]}" >> "$GITHUB_OUTPUT"

    - if: inputs.install-hosts == 'true' && contains(steps.plan.outputs.needs, 'agent-host')
      uses: actions/setup-node@v6
      with:
        node-version: "24"
        package-manager-cache: false

    - name: Install the agent hosts from their makers' packages
      if: inputs.install-hosts == 'true' && contains(steps.plan.outputs.needs, 'agent-host')
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        NEEDS: ${{ steps.plan.outputs.needs }}
      run: |
        PYTHON=${PYTHON:-$(command -v python3)}
        use() {
          local setting=${host//-/_}
          echo "SEATRIAL_HOSTS_$(tr '[:lower:]' '[:upper:]' <<< "$setting")_COMMAND=$1" >> "$GITHUB_ENV"
        }
        from_npm() {
          npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel error "$1"
        }
        from_pip() {
          "$PYTHON" -m venv "$folder"
          "$folder/bin/pip" install --quiet "$1"
        }
        for host in $NEEDS; do
          folder=$RUNNER_TEMP/hosts/$host
          bin=$folder/node_modules/.bin
          case $host in
            openclaw-1) from_npm openclaw@2026.7.1; use "$bin/openclaw" ;;
            openclaw-2) from_npm openclaw@2026.8.1; use "$bin/openclaw" ;;
            codex) from_npm @openai/codex@0.177.3; use "$bin/codex" ;;
            gemini) from_npm @google/gemini-cli@0.72.0; use "$bin/gemini" ;;
            opencode)
              from_npm opencode-ai@1.19.5
              # Its install script, which is not run, would link the build for this machine.
              builds=("$folder"/node_modules/opencode-{linux,darwin}-{x64,arm64}/bin/opencode)
              for build in "${builds[@]}"; do [ ! -x "$build" ] || use "$build"; done
              # Its skill tool needs ripgrep.
              if ! command -v rg > /dev/null && [ "$RUNNER_ENVIRONMENT/$RUNNER_OS" = github-hosted/Linux ]; then
                sudo apt-get update -qq && sudo apt-get install -qq ripgrep
              fi ;;
            hermes) from_pip 'hermes-agent[mcp]==0.19.0'; use "$folder/bin/hermes" ;;
            deepseek) from_pip deepseek-harness-sdk==0.2.1rc2; use "$folder/bin/dsh" ;;
            raven) from_pip git+https://github.com/EverMind-AI/Raven; use "$folder/bin/raven" ;;
          esac
        done

    - name: Fetch the earlier runs
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-runs
        key: ${{ inputs.name }}-runs-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}-runs-

    - name: Run
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        OUT: ${{ runner.temp }}/${{ inputs.name }}-runs
        SCENARIOS: ${{ steps.plan.outputs.scenarios }}
        PACKS: ${{ inputs.packs }}
        OPTIONS: ${{ inputs.options }}
      run: |
        set -f
        id=$(date -u +%Y%m%d-%H%M%S)-$(printf %04x "$RANDOM")
        echo "id=$id" >> "$GITHUB_OUTPUT"
        # shellcheck disable=SC2206
        words=($OPTIONS $SCENARIOS)
        for pack in $PACKS; do words+=(--pack "$pack"); done
        # Only GitHub's own runners are thrown away afterwards.
        [ "$RUNNER_ENVIRONMENT" != github-hosted ] || words+=(--disposable local)
        # The run's own summary is posted by the next step, below the triage.
        GITHUB_STEP_SUMMARY=$RUNNER_TEMP/$id.md exec seatrial run --headless --out "$OUT" --run-id "$id" "${words[@]}"

    - name: Clean up, and post the triage
      id: triage
      if: always() && steps.run.outputs.id
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        OUT: ${{ runner.temp }}/${{ inputs.name }}-runs
        ID: ${{ steps.run.outputs.id }}
        PACKS: ${{ inputs.packs }}
        KEEP: ${{ inputs.keep }}
      run: |
        set -f
        [ -f "$OUT/runs/$ID/events.jsonl" ] || exit 0  # it was refused, and has said why
        echo "recorded=true" >> "$GITHUB_OUTPUT"
        words=(--out "$OUT")
        for pack in $PACKS; do words+=(--pack "$pack"); done
        status=0
        # By name, since a self-hosted runner may hold what other people's runs left.
        seatrial clean "$OUT/runs/$ID" || status=$?
        seatrial triage "$ID" "${words[@]}"
        [ ! -f "$RUNNER_TEMP/$ID.md" ] || { echo; cat "$RUNNER_TEMP/$ID.md"; } >> "$GITHUB_STEP_SUMMARY"
        seatrial history --prune --keep "$KEEP" --out "$OUT"
        exit "$status"

    - if: always() && steps.triage.outputs.recorded
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}-${{ github.run_attempt }}
        path: ${{ runner.temp }}/${{ inputs.name }}-runs/runs/${{ steps.run.outputs.id }}

    # A pull request is compared with the history, but does not become a part of it.
    - name: Keep this run for the next
      if: always() && steps.triage.outputs.recorded && !startsWith(github.event_name, 'pull_request')
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-runs
        key: ${{ inputs.name }}-runs-${{ github.run_id }}-${{ github.run_attempt }}
