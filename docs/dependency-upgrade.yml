# Copy to .github/workflows/, and set the repository variable GITVEC_SOURCE to what pip should
# install: the git URL of your copy of gitvec, pinned to a commit.
name: Check a dependency upgrade for silent fixes

on:
  workflow_dispatch:
    inputs:
      repository:
        description: The dependency's git URL
        required: true
      range:
        description: The version you have and the one on offer, such as v2.3..v2.4
        required: true

permissions: {}

jobs:
  scan:
    runs-on: ubuntu-latest
    env:
      GITVEC_SOURCE: ${{ vars.GITVEC_SOURCE }}
      REPOSITORY: ${{ inputs.repository }}
      RANGE: ${{ inputs.range }}
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$GITVEC_SOURCE"
      # Exit code 1 says that the version you have probably lacks a security fix.
      - run: gitvec scan --top 10 --fail-above 0.25 -- "$REPOSITORY" "$RANGE"
