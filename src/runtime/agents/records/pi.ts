import { type Agent, PLACEHOLDER_KEY, UNKNOWN_MODEL_NAME } from '../agent.ts';

export const PI: Agent = {
  name: 'pi',
  command: 'pi',
  packageName: '@earendil-works/pi-coding-agent',
  skillsDirectory: '.pi/agent/skills',
  createLaunch({ baseUrl, modelName = UNKNOWN_MODEL_NAME, mcpServers, prompt, skillName, resume }) {
    const gateway = {
      baseUrl: `${baseUrl}/v1`,
      api: 'openai-completions',
      apiKey: PLACEHOLDER_KEY,
      models: [{ id: modelName }],
    };
    const servers = Object.entries(mcpServers).map(([name, server]) => [
      name,
      { ...server, exposure: 'direct' },
    ]);
    return {
      args: ['--print', '--model', `gateway/${modelName}`, ...(resume ? ['--continue'] : [])],
      env: { PI_OFFLINE: '1', PI_TELEMETRY: '0' },
      files: {
        '.pi/agent/models.json': JSON.stringify({ providers: { gateway } }),
        '.pi/agent/mcp.json': JSON.stringify({ mcpServers: Object.fromEntries(servers) }),
      },
      stdin: skillName ? `/skill:${skillName} ${prompt}` : prompt,
    };
  },
  toolNames: { bash: 'Bash', read: 'Read', write: 'Write', edit: 'Edit' },
  createCommandCall: (command) => ({ name: 'bash', input: { command } }),
  createLoadCall: (_name, path) => ({ name: 'read', input: { path } }),
  outputFraming: /\s*Command exited with code \d+$/,
  errorResult:
    /^(E[A-Z]+: |Validation failed for tool|Tool \S+ not found|Could not (find|edit)|Found \d+ occurrences|Offset \d+ is beyond)/,
};
