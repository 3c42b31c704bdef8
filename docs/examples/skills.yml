name: Skills

on:
  pull_request:

permissions:
  contents: read

jobs:
  eval:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - name: Install skillgauge
        env:
          # REQUIRED: the tarball that `npm pack` writes in a clone of skillgauge, which is not on npm.
          # Commit it and set its path, such as ./vendor/skillgauge.tgz, or set its https:// URL.
          SKILLGAUGE_TARBALL: ""
        run: |
          case "$SKILLGAUGE_TARBALL" in
            ./*.tgz | https://*) npm install --global "$SKILLGAUGE_TARBALL" ;;
            *) echo "::error::Set SKILLGAUGE_TARBALL in this workflow to the ./PATH.tgz or https:// URL of a skillgauge tarball."; exit 1 ;;
          esac
      - name: Install the sandbox
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Cache the stored trials
        uses: actions/cache@v6
        with:
          path: "reports"
          key: skillgauge-trials-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: skillgauge-trials-
      - name: Compare the affected skills with the base branch
        run: skillgauge eval --changed "$BASE_REF" --against "$BASE_REF" --summary "$GITHUB_STEP_SUMMARY"
        env:
          BASE_REF: origin/${{ github.base_ref }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: ${{ failure() }}
        with:
          name: skill-report
          path: "reports"
          if-no-files-found: ignore
          overwrite: true
