name: Checks

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    name: ${{ matrix.command }} on ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, macos-15]
        # A change gets every check on the pinned hosts. The weekly run, or one by hand, tries the newest hosts.
        command:
          - ${{ (github.event_name == 'push' || github.event_name == 'pull_request') && '.ci/run' || 'scripts/test-hosts' }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: "22"
      - run: scripts/setup --dev
      - name: Close zsh's folders, since it loads no completion while anyone can write to them
        run: zsh -fc 'autoload -U compaudit; compaudit' | while read -r folder; do sudo chmod go-w "$folder"; done
      - run: ${{ matrix.command }}
