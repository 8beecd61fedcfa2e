name: gitvec audit
description: List the likely security fixes that a project's pinned dependencies lack, with or without an advisory.

inputs:
  paths:
    description: Lock files or folders, one on each line.
    default: "."
  fail-above:
    description: Fail if a dependency lacks a released commit that scores higher. docs/audit.md has the recall.
    default: "0.1"
  baseline:
    description: The labels exported from the review page. Reviewed commits do not fail the job.
    default: ""
  sources:
    description: A CSV of package and source, for repositories that cannot be looked up.
    default: ""
  public-index:
    description: Hosts of indexes that have only public packages, one on each line. Yarn 1's lock files need it.
    default: ""
  arguments:
    description: More arguments for gitvec audit, one on each line.
    default: ""

outputs:
  sarif:
    description: The path of the results as SARIF.
    value: ${{ steps.audit.outputs.sarif }}
  markdown:
    description: The path of the results as Markdown, which is also the job's summary.
    value: ${{ steps.audit.outputs.markdown }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        update-environment: false

    - name: Install gitvec
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # With -I, Python imports nothing from the audited project.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/gitvec-venv"
        "$RUNNER_TEMP/gitvec-venv/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    # A saved cache cannot be changed, so each run saves a new one and the next restores the latest.
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/gitvec-cache
        key: gitvec-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: gitvec-${{ runner.os }}-

    - id: audit
      name: Audit the dependencies
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        FAIL_ABOVE: ${{ inputs.fail-above }}
        BASELINE: ${{ inputs.baseline }}
        SOURCES: ${{ inputs.sources }}
        PUBLIC_INDEX: ${{ inputs.public-index }}
        ARGUMENTS: ${{ inputs.arguments }}
        BASE: ${{ github.event.pull_request.base.sha }}
        XDG_CACHE_HOME: ${{ runner.temp }}/gitvec-cache
      run: |
        options=(--fail-above "$FAIL_ABOVE" --released-only)
        if [ -n "$BASELINE" ]; then options+=(--baseline "$BASELINE"); fi
        if [ -n "$SOURCES" ]; then options+=(--sources "$SOURCES"); fi
        while read -r host; do if [ -n "$host" ]; then options+=(--public-index "$host"); fi; done <<< "$PUBLIC_INDEX"
        if [ -n "$BASE" ]; then
          # A pull request is checked out as a merge, whose first parent is the branch that it goes into.
          if [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ] && git rev-parse --quiet --verify 'HEAD^2' > /dev/null; then
            BASE=$(git rev-parse 'HEAD^1')
          elif ! git cat-file -e "$BASE" 2> /dev/null; then
            git fetch --quiet --depth=1 origin "$BASE"
          fi
          options+=(--from "$BASE" --allow-upgrades)
        fi
        while IFS= read -r line; do if [ -n "$line" ]; then options+=("$line"); fi; done <<< "$ARGUMENTS"
        options+=(--)
        while IFS= read -r line; do if [ -n "$line" ]; then options+=("$line"); fi; done <<< "$PATHS"

        gitvec="$RUNNER_TEMP/gitvec-venv/bin/gitvec"
        status=0
        "$gitvec" audit -o "$RUNNER_TEMP/gitvec.md" "${options[@]}" || status=$?
        if [ "$status" -gt 1 ]; then exit "$status"; fi
        cat "$RUNNER_TEMP/gitvec.md" >> "$GITHUB_STEP_SUMMARY"
        echo "markdown=$RUNNER_TEMP/gitvec.md" >> "$GITHUB_OUTPUT"
        # The second format takes its scores from the cache.
        "$gitvec" audit --quiet -o "$RUNNER_TEMP/gitvec.sarif" "${options[@]}" 2> /dev/null || [ $? -eq 1 ]
        echo "sarif=$RUNNER_TEMP/gitvec.sarif" >> "$GITHUB_OUTPUT"
        exit "$status"

    # Only its own pull request could read a cache that it saved, and that would push the shared one out.
    - if: ${{ !cancelled() && steps.cache.outcome == 'success' && !github.event.pull_request }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/gitvec-cache
        key: ${{ steps.cache.outputs.cache-primary-key }}
