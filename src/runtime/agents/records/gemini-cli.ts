import { type Agent, PLACEHOLDER_KEY } from '../agent.ts';

const MINIMAL_SETTINGS = {
  tools: { core: ['activate_skill', 'run_shell_command', 'read_file', 'write_file', 'replace'] },
  experimental: { enableAgents: false },
  skills: { disabled: ['skill-creator', 'antigravity-support'] },
};

export const GEMINI_CLI: Agent = {
  name: 'gemini-cli',
  command: 'gemini',
  packageName: '@google/gemini-cli',
  skillsDirectory: '.gemini/skills',
  createLaunch({ baseUrl, modelName, minimal, mcpServers, prompt, resume }) {
    const settings = {
      security: { auth: { selectedType: 'gemini-api-key' } },
      general: {
        maxAttempts: 1,
        enableAutoUpdate: false,
        enableAutoUpdateNotification: false,
        ...(minimal && { plan: { enabled: false }, topicUpdateNarration: false }),
      },
      privacy: { usageStatisticsEnabled: false },
      mcpServers,
      ...(minimal && MINIMAL_SETTINGS),
    };
    return {
      args: [
        // In any other approval mode, it offers no shell and no tool that loads a skill.
        ...['--skip-trust', '--approval-mode', 'yolo'],
        ...(modelName ? ['--model', modelName] : []),
        ...(resume ? ['--resume', 'latest'] : []),
      ],
      env: {
        GOOGLE_GEMINI_BASE_URL: baseUrl,
        GEMINI_API_KEY: PLACEHOLDER_KEY,
        GEMINI_CLI_NO_RELAUNCH: 'true',
      },
      files: { '.gemini/settings.json': JSON.stringify(settings) },
      stdin: prompt,
    };
  },
  loopMessage: /loop detected/i,
  toolNames: {
    activate_skill: 'Skill',
    run_shell_command: 'Bash',
    read_file: 'Read',
    write_file: 'Write',
    replace: 'Edit',
    glob: 'Glob',
    grep_search: 'Grep',
    list_directory: 'Ls',
  },
  formatMcpToolName: (server, tool) => `mcp_${server}_${tool}`,
  createCommandCall: (command) => ({ name: 'run_shell_command', input: { command } }),
  createLoadCall: (name) => ({ name: 'activate_skill', input: { name } }),
  shellWrapper: {
    command: /' EXIT\n(.*)\n\)\n__code=/s,
    trailing: /^jobs -p$/,
    // The wrapper disables `promptvars`, without which PS4 is not expanded.
    prelude: 'shopt() { unset -f shopt; builtin shopt "$@"; builtin shopt -s promptvars; }',
  },
  outputFraming:
    /^(<untrusted_context>\n)?Output: (\(empty\))?|(\nExit Code: \d+)?\nProcess Group PGID: \d+(\n<\/untrusted_context>)?$/g,
};
