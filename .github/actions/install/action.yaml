name: Install seatrial
description: Puts the seatrial of this checkout on the PATH, in an environment of its own.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.12"
    - shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/seatrial"
        "$RUNNER_TEMP/seatrial/bin/pip" install --quiet -c constraints.txt .
        # The command alone, so that the product under test does not get this Python.
        mkdir -p "$RUNNER_TEMP/bin"
        ln -sf "$RUNNER_TEMP/seatrial/bin/seatrial" "$RUNNER_TEMP/bin/"
        echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
