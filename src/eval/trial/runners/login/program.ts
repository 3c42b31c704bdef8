import { mkdirSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { execa } from 'execa';
import { formatInstallHint } from '../../../../runtime/agents/program.ts';
import { CLAUDE_CODE } from '../../../../runtime/agents/records/claude-code.ts';
import { InputError } from '../../../../runtime/errors.ts';
import { type Host, readEnv } from '../../../../runtime/host.ts';
import { SKILL_FILE, type Skill } from '../../../../runtime/skills/skill.ts';
import { truncateLine } from '../../../../runtime/text.ts';
import { getGuestDirectory } from '../../../plan/snapshot.ts';

const STATUS_TIMEOUT_MS = 60_000;

/** The program runs outside the sandbox, so these settings disable all that can run a command or read a file. */
const SETTINGS = {
  disableAllHooks: true,
  disableSkillShellExecution: true,
  // Otherwise `@path` in a prompt attaches that file.
  permissions: { deny: ['Read', 'Read(//**)'] },
};

export const TRIAL_ARGS = [
  ...['--print', '--output-format', 'stream-json', '--verbose', '--no-session-persistence'],
  ...['--tools', 'Skill', '--allowedTools', 'Skill', '--permission-mode', 'dontAsk'],
  ...['--strict-mcp-config', '--no-chrome', '--settings', JSON.stringify(SETTINGS)],
];

/** Returns an `execa` for the user's environment, without the API keys that Claude Code would prefer to its login. */
export function createHostExecutor({ env, home }: Host) {
  const { ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, ...inherited } = env;
  return execa({
    env: { ...inherited, HOME: home, CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1' },
    extendEnv: false,
    reject: false,
  });
}

/** Without its key, Claude Code would send the login's token to an endpoint that was configured for that key. */
function assertNoKeyedEndpoint(host: Host): void {
  const keyName = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'].find((name) => readEnv(host, name));
  if (keyName && readEnv(host, 'ANTHROPIC_BASE_URL'))
    throw new InputError(
      'bad-usage',
      `With --use-login, Claude Code would send your login to ANTHROPIC_BASE_URL, in place of ${keyName}.`,
      `Unset ANTHROPIC_BASE_URL. If that server may receive your login, unset ${keyName} instead.`,
    );
}

/** Returns Claude Code's version. Throws an `InputError` if it does not start, or if `needsLogin` and it has none. */
export async function checkClaudeCode(host: Host, needsLogin: boolean): Promise<string> {
  if (needsLogin) assertNoKeyedEndpoint(host);
  const runClaude = (...args: string[]) =>
    createHostExecutor(host)(CLAUDE_CODE.command, args, {
      cwd: host.home,
      stdin: 'ignore',
      timeout: STATUS_TIMEOUT_MS,
    });
  const { stdout, stderr, code } = await runClaude('--version');
  const version = /^\d+\.\d+\.\d+/.exec(stdout ?? '')?.[0];
  if (!version) {
    const reason =
      code === 'ENOENT' ? 'it is not on PATH' : truncateLine(stderr || stdout || String(code), 200);
    throw new InputError(
      'no-agent',
      `Cannot run \`claude --version\`: ${reason}.`,
      formatInstallHint(CLAUDE_CODE),
    );
  }
  if (needsLogin && (await runClaude('auth', 'status')).failed)
    throw new InputError(
      'no-login',
      'Claude Code is not signed in.',
      'Run `claude auth login`, or omit --use-login.',
    );
  return version;
}

export const getDirectoryName = (skill: Skill): string => posix.basename(getGuestDirectory(skill));

/** Writes what Claude Code lists of each of `skills` into the project `directory`: no body, hook or other file. */
export function writeSkillStubs(directory: string, skills: Skill[]): void {
  for (const skill of skills) {
    const fields = {
      name: getDirectoryName(skill),
      description: skill.description,
      when_to_use: skill.fields.has('when_to_use') && skill.whenToUse,
      'disable-model-invocation': skill.manualOnly,
    };
    // With hyphens escaped, a value cannot close the frontmatter and become part of the body.
    const lines = Object.entries(fields)
      .filter(([, value]) => value)
      .map(([key, value]) => `${key}: ${JSON.stringify(value).replaceAll('--', '\\u002d\\u002d')}\n`);
    const skillDirectory = join(directory, CLAUDE_CODE.skillsDirectory, fields.name);
    mkdirSync(skillDirectory, { recursive: true });
    writeFileSync(
      join(skillDirectory, SKILL_FILE),
      `---\n${lines.join('')}---\nReply with the single word "Done".\n`,
    );
  }
}
