import { type Agent, PLACEHOLDER_KEY, UNKNOWN_MODEL_NAME } from '../agent.ts';

const CORE_TOOLS = ['Bash', 'Read', 'Write', 'Edit', 'Skill'];
const MINIMAL_ARGS = ['--tools', CORE_TOOLS.join(), '--settings', '{"disableBundledSkills":true}'];

export const CLAUDE_CODE: Agent = {
  name: 'claude-code',
  command: 'claude',
  packageName: '@anthropic-ai/claude-code',
  skillsDirectory: '.claude/skills',
  createLaunch({ baseUrl, modelName, minimal, mcpServers, shellStartupFile, prompt, skillName, resume }) {
    const allowedTools = [...CORE_TOOLS, ...Object.keys(mcpServers).map((name) => `mcp__${name}`)];
    const model = minimal ? UNKNOWN_MODEL_NAME : modelName;
    return {
      args: [
        // `--dangerously-skip-permissions` is refused as root.
        ...['--print', '--permission-mode', 'dontAsk', '--allowedTools', allowedTools.join()],
        ...['--strict-mcp-config', '--mcp-config', JSON.stringify({ mcpServers })],
        ...(model ? ['--model', model] : []),
        ...(minimal ? MINIMAL_ARGS : []),
        ...(resume ? ['--continue'] : []),
      ],
      env: {
        ANTHROPIC_BASE_URL: baseUrl,
        ANTHROPIC_API_KEY: PLACEHOLDER_KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        CLAUDE_CODE_MAX_RETRIES: '0',
        // That system block has a hash of the prompt, which would defeat every prefix cache.
        CLAUDE_CODE_ATTRIBUTION_HEADER: '0',
        // With `BASH_ENV`, the tracer would be captured in its shell snapshot.
        BASH_ENV: '',
        CLAUDE_ENV_FILE: shellStartupFile,
        ENABLE_TOOL_SEARCH: 'false',
        ...(minimal && { CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1' }),
      },
      files: {},
      stdin: skillName ? `/${skillName} ${prompt}` : prompt,
    };
  },
  toolNames: Object.fromEntries([...CORE_TOOLS, 'Glob', 'Grep'].map((name) => [name, name])),
  createCommandCall: (command) => ({ name: 'Bash', input: { command } }),
  createLoadCall: (skill) => ({ name: 'Skill', input: { skill } }),
  shellWrapper: {
    command: /&& eval (.*) && pwd -P >\|/s,
    leading: /^builtin |\/rm-guard\/\w+\/rm -f$/,
    trailing: /^(pwd -P|builtin echo \/\/.*)$/,
  },
  outputFraming: /^Exit code \d+\n?|^\(Bash completed with no output\)$/,
};
