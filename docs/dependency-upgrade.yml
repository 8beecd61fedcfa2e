# Copy to .github/workflows/, and replace OWNER/gitvec@COMMIT with your copy of gitvec, pinned to a commit.
name: Audit the dependencies for security fixes

on:
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  audit:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # A private repository needs this for the upload.
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # A pull request is compared with its base.
          persist-credentials: false
      - id: gitvec
        uses: OWNER/gitvec@COMMIT
      # A pull request's results cover only what it changes, so only the whole audit becomes alerts.
      - if: ${{ !cancelled() && steps.gitvec.outputs.sarif && github.event_name != 'pull_request' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.gitvec.outputs.sarif }}
          category: gitvec
