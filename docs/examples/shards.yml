name: Skills, in shards

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  eval:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
          cache: npm
      - run: npm ci
      - name: Lint
        run: npx --no -- skillgauge lint
      - name: Install the sandbox
        run: |
          sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run this shard
        run: npx --no -- skillgauge eval --shard ${{ matrix.shard }}/${{ strategy.job-total }} --max-cost 2
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: reports/*-shard-*
          overwrite: true

  report:
    needs: eval
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
          cache: npm
      - run: npm ci
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - name: Merge, and apply the thresholds
        run: npx --no -- skillgauge merge shards --reports merged
      - name: Report
        if: ${{ !cancelled() }}
        run: |
          npx --no -- skillgauge report --reports merged --format markdown >> "$GITHUB_STEP_SUMMARY"
          npx --no -- skillgauge report --reports merged --format github
          npx --no -- skillgauge report --reports merged --format junit > merged/junit.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: skill-report
          path: merged
          overwrite: true
