import { type Agent, PLACEHOLDER_KEY, UNKNOWN_MODEL_NAME } from '../agent.ts';

const MINIMAL_PERMISSIONS = {
  ...Object.fromEntries(['task', 'todowrite', 'webfetch', 'glob', 'grep'].map((tool) => [tool, 'deny'])),
  skill: { 'customize-opencode': 'deny' },
};

export const OPENCODE: Agent = {
  name: 'opencode',
  command: 'opencode',
  packageName: 'opencode-ai',
  skillsDirectory: '.config/opencode/skills',
  createLaunch({ baseUrl, modelName = UNKNOWN_MODEL_NAME, minimal, mcpServers, prompt, skillName, resume }) {
    const gateway = {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${baseUrl}/v1`, apiKey: PLACEHOLDER_KEY },
      models: { [modelName]: {} },
    };
    const servers = Object.entries(mcpServers).map(([name, { command, args }]) => [
      name,
      { type: 'local', command: [command, ...args] },
    ]);
    const config = {
      share: 'disabled',
      provider: { gateway },
      mcp: Object.fromEntries(servers),
      permission: minimal ? MINIMAL_PERMISSIONS : undefined,
    };
    return {
      args: [
        ...['run', '--auto', '--model', `gateway/${modelName}`],
        ...(resume ? ['--continue'] : ['--title', 'trial']),
        ...(skillName ? ['--command', skillName] : []),
      ],
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
        OPENCODE_DISABLE_MODELS_FETCH: '1',
        OPENCODE_DISABLE_AUTOUPDATE: '1',
        OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      },
      files: {},
      stdin: prompt,
    };
  },
  toolNames: {
    skill: 'Skill',
    bash: 'Bash',
    read: 'Read',
    write: 'Write',
    edit: 'Edit',
    glob: 'Glob',
    grep: 'Grep',
  },
  formatMcpToolName: (server, tool) => `${server}_${tool}`,
  createCommandCall: (command) => ({ name: 'bash', input: { command, description: 'Run a command' } }),
  createLoadCall: (name) => ({ name: 'skill', input: { name } }),
  errorResult:
    /^(File \S+ not found|File not found|Could not find oldString|Found multiple matches|The \w+ tool was called with invalid|The arguments provided to the tool are invalid|apply_patch verification failed)/,
  setupHint: 'OpenCode needs ripgrep (rg) on PATH to load a skill without a network.',
};
