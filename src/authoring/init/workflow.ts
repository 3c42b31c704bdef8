import { PROVIDERS, parseModelId } from '../../runtime/models/ids.ts';

export interface WorkflowOptions {
  /** The models and the judge. */
  modelIds: string[];
  /** The project's POSIX path from the root of the repository. Empty for the root. */
  directory: string;
  /** Whether `npm ci` installs skillgauge. Otherwise the user must set `SKILLGAUGE_TARBALL` in the workflow. */
  isDependency: boolean;
}

/** npm resolves any other value, such as `skillgauge` or `vendor/a.tgz`, to a third party's package or repository. */
const TARBALL_INSTALL_SCRIPT = `\
        env:
          # REQUIRED: the tarball that \`npm pack\` writes in a clone of skillgauge, which is not on npm.
          # Commit it and set its path, such as ./vendor/skillgauge.tgz, or set its https:// URL.
          SKILLGAUGE_TARBALL: ""
        run: |
          case "$SKILLGAUGE_TARBALL" in
            ./*.tgz | https://*) npm install --global "$SKILLGAUGE_TARBALL" ;;
            *) echo "::error::Set SKILLGAUGE_TARBALL in this workflow to the ./PATH.tgz or https:// URL of a skillgauge tarball."; exit 1 ;;
          esac
`;

/** The environment variables that the workflow reads from the repository's secrets. */
export function listSecretNames(modelIds: string[]): string[] {
  const names = modelIds.flatMap((id) => {
    const { provider } = parseModelId(id);
    const { keyVariables, urlVariables } = PROVIDERS[provider];
    const isSelfHosted = provider === 'ollama' || provider === 'oai';
    return [...keyVariables.slice(0, 1), ...(isSelfHosted ? urlVariables.slice(0, 1) : [])];
  });
  return [...new Set(names)];
}

/** A GitHub Actions workflow that compares each pull request with its base branch. */
export function renderWorkflow({ modelIds, directory, isDependency }: WorkflowOptions): string {
  const secrets = listSecretNames(modelIds).map((name) => `          ${name}: \${{ secrets.${name} }}\n`);
  const reports = JSON.stringify(directory ? `${directory}/reports` : 'reports');
  const modelCacheStep = `\
      - name: Cache the model
        uses: actions/cache@v6
        with:
          path: ~/.cache/skillgauge
          key: ${JSON.stringify(`skillgauge-model-${modelIds.join('-')}`)}
`;
  const workingDirectory = directory ? `        working-directory: ${JSON.stringify(directory)}\n` : '';
  const isLocal = modelIds.some((id) => parseModelId(id).provider === 'local');
  return `\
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
${isDependency ? `${workingDirectory}        run: npm ci\n` : TARBALL_INSTALL_SCRIPT}\
      - name: Install the sandbox
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
${isLocal ? modelCacheStep : ''}\
      - name: Cache the stored trials
        uses: actions/cache@v6
        with:
          path: ${reports}
          key: skillgauge-trials-\${{ github.run_id }}-\${{ github.run_attempt }}
          restore-keys: skillgauge-trials-
      - name: Compare the affected skills with the base branch
${workingDirectory}\
        run: ${isDependency ? 'npx --no -- ' : ''}skillgauge eval --changed "$BASE_REF" --against "$BASE_REF" --summary "$GITHUB_STEP_SUMMARY"${isLocal ? ' --yes' : ''}
        env:
          BASE_REF: origin/\${{ github.base_ref }}
${secrets.join('')}\
      - uses: actions/upload-artifact@v7
        if: \${{ failure() }}
        with:
          name: skill-report
          path: ${reports}
          if-no-files-found: ignore
          overwrite: true
`;
}
