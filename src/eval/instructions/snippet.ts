// Turns shell code into candidates.
import { stripLaunchers } from '../../runtime/launchers.ts';
import { UNTRACED_BUILTINS } from '../../runtime/sandbox/executed.ts';
import { parseShell, type ShellScript, type SimpleCommand } from '../../runtime/shell.ts';
import { PLUGIN_COPY_DIRECTORY } from '../../runtime/skills/plugin-root.ts';
import type { Block } from './blocks.ts';
import type { Candidate, Reading } from './reading.ts';
import { findSkillFileByName } from './skill-files.ts';

const SHELL_MANAGEMENT = /^(cd|pushd|popd|true|false|wait|umask|ulimit|shopt|deactivate)$|(^|\/)activate$/;
/** Beside another command, these only print, pause or guard it. */
const INCIDENTAL_PROGRAM = /^(echo|printf|pwd|sleep|clear|test|which|command|type|hash|\[)$/;
const FILTER_PROGRAM =
  /^(awk|cat|column|cut|echo|grep|head|jq|less|more|printf|sed|sort|tail|tee|tr|uniq|wc|yq)$/;
const SAMPLE_PROGRAM =
  /(^|\/)((your|my|some|example|sample|foo)([_.-][\w.-]*)?|(script|file|app|program)\.\w+|[^/]*[<{[$*][^/]*)$/i;

export const getProgram = ({ words }: SimpleCommand): string => stripLaunchers(words)[0] ?? '';

/** The commands of `code` that do the work: no shell management, status messages or filters of a pipeline. */
export function parseSnippet(code: string, files: string[]): ShellScript {
  const { commands, isValid } = parseShell(code);
  const traced = commands.filter((command) => {
    const program = getProgram(command);
    const isSourced = /^(source|\.)$/.test(command.words[0] ?? '') && !findSkillFileByName(program, files);
    return !UNTRACED_BUILTINS.has(program) && !SHELL_MANAGEMENT.test(program) && !isSourced;
  });
  const pipelines = Map.groupBy(traced, ({ pipeline }) => pipeline);
  const isFilter = (command: SimpleCommand): boolean => FILTER_PROGRAM.test(getProgram(command));
  const hasOuterWork = traced.some(
    (command) => !command.isSubstituted && !INCIDENTAL_PROGRAM.test(getProgram(command)),
  );
  const isPassive = (command: SimpleCommand): boolean => {
    if (command.isSubstituted && hasOuterWork) return isFilter(command);
    if (command.pipeline === undefined)
      return INCIDENTAL_PROGRAM.test(getProgram(command)) && !command.outputFile && commands.length > 1;
    const [first, second] = pipelines.get(command.pipeline) ?? [];
    const isSource =
      command === first && (!/^(cat|echo|printf)$/.test(getProgram(command)) || !second || isFilter(second));
    return isFilter(command) && !isSource;
  };
  // In `echo "Total: $(ls | wc -l)"` and `DIR=$(cd "$(git rev-parse --git-dir)" && pwd)`, the inner command does the work.
  let outer: SimpleCommand | undefined;
  for (const command of commands) {
    if (!command.isSubstituted) outer = command;
    else if (!hasOuterWork || outer?.words[0] === 'cd') command.isSubstituted = undefined;
  }
  return { commands: traced.filter((command) => !isPassive(command)), isValid };
}

/** The candidate for `command`, which has `reading` unless the shell code itself restricts it. */
export function createCandidate(
  command: SimpleCommand,
  reading: Reading,
  block: Block,
  line: number,
  files: string[],
): Candidate {
  const { text, outputFile, guard, isSubstituted } = command;
  const candidate = {
    command: text.trim(),
    duty: reading.duty,
    reason: reading.reason,
    line,
    outputFile,
    block,
  };
  if (reading.duty !== 'required' && reading.duty !== 'forbidden') return candidate;
  const program = getProgram(command);
  if (guard && reading.duty === 'required')
    return { ...candidate, duty: 'conditional', reason: `it is in ${guard}` };
  if (guard || isSubstituted)
    return { ...candidate, duty: 'unclear', reason: 'it is part of another command' };
  if (/\s(?:\/|or)\s+[a-z]/.test(text.replace(/"[^"]*"|'[^']*'/g, '')))
    return { ...candidate, duty: 'unclear', reason: 'it lists several commands' };
  if (SAMPLE_PROGRAM.test(program) && !findSkillFileByName(program, files))
    return { ...candidate, duty: 'unclear', reason: `"${program}" stands for another program` };
  return candidate;
}

/** Rewrites each path from the plugin root that names one of `files` as a path from `{skill_dir}`. */
export function resolvePluginPaths(code: string, files: string[]): string {
  return code.replace(/\$\{CLAUDE_PLUGIN_ROOT\}\/([^\s"';|&)]+)/g, (reference, path: string) => {
    const pluginPath = `${PLUGIN_COPY_DIRECTORY}/${path}`;
    const file = files.includes(pluginPath)
      ? pluginPath
      : files.find((name) => `/${path}`.endsWith(`/${name}`));
    return file ? `{skill_dir}/${file}` : reference;
  });
}
