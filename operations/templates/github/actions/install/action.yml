name: Install gpuyard
description: Makes .venv, which Pulumi.yaml names, and puts it on PATH.
inputs:
  extras:
    description: Such as [sandbox], which rehearsals need.
    default: ""
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.12"
    - shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
      run: |
        python -m venv .venv
        if [ -f requirements.txt ]; then
          sed "s/^gpuyard @/gpuyard$EXTRAS @/" requirements.txt > "$RUNNER_TEMP/requirements.txt"
          .venv/bin/pip install --quiet --requirement "$RUNNER_TEMP/requirements.txt"
        else
          .venv/bin/pip install --quiet ".$EXTRAS"
        fi
        echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
