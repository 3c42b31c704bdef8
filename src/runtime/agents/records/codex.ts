import { type Agent, type CallTemplate, PLACEHOLDER_KEY, UNKNOWN_MODEL_NAME } from '../agent.ts';

/** With most model names that it knows, Codex offers only `exec`, whose input is JavaScript that calls its tools. */
function createCommandCall(cmd: string, toolNames: string[]): CallTemplate {
  return toolNames.includes('exec_command')
    ? { name: 'exec_command', input: { cmd } }
    : {
        name: 'exec',
        input: { input: `text((await tools.exec_command(${JSON.stringify({ cmd })})).output);` },
      };
}

const MINIMAL_SETTINGS = {
  web_search: 'disabled',
  'skills.bundled.enabled': false,
  'features.multi_agent': false,
  'features.goals': false,
  'features.view_image': false,
};

export const CODEX: Agent = {
  name: 'codex',
  command: 'codex',
  packageName: '@openai/codex',
  skillsDirectory: '.agents/skills',
  createLaunch({ baseUrl, modelName, minimal, mcpServers, prompt, skillName, resume }) {
    const serverSettings = Object.entries(mcpServers).flatMap(([name, server]) =>
      Object.entries({ ...server, required: true }).map(([key, value]) => [
        `mcp_servers."${name}".${key}`,
        value,
      ]),
    );
    const settings = {
      model: minimal ? UNKNOWN_MODEL_NAME : modelName,
      model_provider: 'gateway',
      'model_providers.gateway.name': 'gateway',
      'model_providers.gateway.base_url': `${baseUrl}/v1`,
      'model_providers.gateway.env_key': 'GATEWAY_KEY',
      'model_providers.gateway.wire_api': 'responses',
      'model_providers.gateway.request_max_retries': 0,
      'model_providers.gateway.stream_max_retries': 0,
      check_for_update_on_startup: false,
      'analytics.enabled': false,
      // A snapshot would replay the shell tracer's state in each command.
      'features.shell_snapshot': false,
      ...(minimal && MINIMAL_SETTINGS),
      ...Object.fromEntries(serverSettings),
    };
    // These JSON values are also TOML values.
    const lines = Object.entries(settings).flatMap(([key, value]) =>
      value === undefined ? [] : `${key} = ${JSON.stringify(value)}\n`,
    );
    return {
      args: [
        ...['exec', ...(resume ? ['resume', '--last'] : [])],
        // Its own sandbox cannot start inside ours.
        ...['--skip-git-repo-check', '--dangerously-bypass-approvals-and-sandbox', '-'],
      ],
      env: { GATEWAY_KEY: PLACEHOLDER_KEY },
      files: { '.codex/config.toml': lines.join('') },
      stdin: skillName ? `$${skillName} ${prompt}` : prompt,
    };
  },
  toolNames: { exec_command: 'Bash', write_stdin: 'Bash', exec: 'Bash', wait: 'Bash' },
  createCommandCall,
  createLoadCall: (_name, file, toolNames) => createCommandCall(`cat ${file}`, toolNames),
  outputFraming: /^(Chunk ID: \w+|Script completed)\n(?!.*\nProcess running)(.*\n)*?Output:\n+/,
  errorResult: /^(apply_patch verification failed|Script failed)/,
};
