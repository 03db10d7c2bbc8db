name: Install seatrial
description: Puts the seatrial of this checkout on the PATH, in an environment of its own.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        # The product under test must not find this Python on its PATH.
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # On a self-hosted runner, this Python may not find its own library otherwise.
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/seatrial"
        "$RUNNER_TEMP/seatrial/bin/pip" install --quiet -c constraints.txt .
        mkdir -p "$RUNNER_TEMP/bin"
        printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' \
          "$LD_LIBRARY_PATH" "$RUNNER_TEMP/seatrial/bin/seatrial" > "$RUNNER_TEMP/bin/seatrial"
        chmod +x "$RUNNER_TEMP/bin/seatrial"
        echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
