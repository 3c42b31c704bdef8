import { posix } from 'node:path';
import { getScriptPath } from '../../runtime/sandbox/executed.ts';
import type { CommandInvocation } from '../../runtime/sandbox/sandbox.ts';
import type { FollowCase } from '../data/case.ts';
import type { Observation, RecordedCall } from '../data/observation.ts';
import type { SkillRecord, Trial } from '../data/run.ts';
import { expandShellCommand, WORKSPACE } from './command.ts';
import { hasFailingStub, parseStubRules } from './stubs.ts';

export interface TrialContext {
  trial: Trial;
  testCase: FollowCase;
  skill: SkillRecord;
}

/** A command that a trial executed or attempted, or a call of a file tool. */
export interface ExecutedCommand extends CommandInvocation {
  failed: boolean;
  /** The command line of its Bash call. */
  source: string;
  /** The shell could not parse it. */
  isUnparsed?: boolean;
  /** The name of the file tool. `argv` is then that name, the path, and any search pattern. */
  tool?: string;
}

const FILE_TOOLS = ['Read', 'Write', 'Edit', 'Grep', 'Glob', 'Ls'];

export function listExecutedCommands({ commands }: Pick<Observation, 'commands'>): CommandInvocation[] {
  return commands
    .flatMap(({ executed }) => executed.flatMap(expandShellCommand))
    .filter(({ unstarted }) => !unstarted);
}

/** The model's tool calls, without the `Skill` call that preloads the skill in a follow trial. */
export function listModelCalls({ messages, arm }: Trial): RecordedCall[] {
  const isPreloaded =
    arm === 'skill' && messages[1]?.role === 'assistant' && messages[1].calls[0]?.name === 'Skill';
  return messages
    .slice(isPreloaded ? 2 : 0)
    .flatMap((message) => (message.role === 'assistant' ? message.calls : []));
}

/** The commands and file tool calls of a trial, in order. */
export function listTrialCommands(context: TrialContext): ExecutedCommand[] {
  const { trial, testCase, skill } = context;
  const stubRules = parseStubRules(testCase.stubs, skill.files);
  const convertRun = (
    { executed, exitCode }: Trial['commands'][number],
    source: string,
  ): ExecutedCommand[] => {
    if (executed.length === 0 && exitCode !== 0)
      return [{ argv: source.trim().split(/\s+/), cwd: '/', source, failed: true, isUnparsed: true }];
    const commands = executed.flatMap(expandShellCommand);
    const lastIndices = [commands.length - 1, commands.findLastIndex(({ nested }) => !nested)];
    return commands.map((command, index) => {
      const isStubbed = stubRules.some(({ program }) => program === command.argv[0]);
      const unstarted = command.unstarted || (!isStubbed && isScriptMissing(command, context)) || undefined;
      // `exitCode` is that of the last command. A stub's exit code is known at any index.
      const failed =
        unstarted ||
        (exitCode !== 0 && lastIndices.includes(index)) ||
        hasFailingStub(command, stubRules, skill);
      return { ...command, source, unstarted, failed };
    });
  };
  // By position, because a server may reuse a call id.
  let runCount = 0;
  const commands = listModelCalls(trial).flatMap((call) => {
    if (call.name !== 'Bash') return trial.workspace ? convertFileCall(call) : [];
    const run = trial.commands[runCount];
    if (call.refused || run?.callId !== call.id) return [];
    runCount++;
    return convertRun(run, String(call.input.command));
  });
  return [...commands, ...trial.commands.slice(runCount).flatMap((run) => convertRun(run, ''))];
}

/** The shell commands of a trial that started. */
export function listStartedCommands(context: TrialContext): ExecutedCommand[] {
  return listTrialCommands(context).filter(
    ({ tool, unstarted, isUnparsed }) => !tool && !unstarted && !isUnparsed,
  );
}

function convertFileCall({ name, input, refused, malformed }: RecordedCall): ExecutedCommand[] {
  // Reading a missing file is a failed `cat`. Any other refused call did nothing.
  if (!FILE_TOOLS.includes(name) || malformed || (refused && !(name === 'Read' && input.path))) return [];
  const argv = [name, input.path ?? '.', input.pattern ?? []].flat().map(String);
  return [{ argv, cwd: WORKSPACE, source: '', tool: name, failed: refused === true }];
}

/** Whether an interpreter was given a script that never existed. The trace misses this if stderr is discarded. */
function isScriptMissing({ argv, cwd, childrenTraced }: CommandInvocation, context: TrialContext): boolean {
  const { trial, testCase, skill } = context;
  const script = getScriptPath(argv);
  if (!trial.workspace || childrenTraced || !script || !posix.extname(script)) return false;
  const path = posix.resolve(cwd, script);
  if (path.startsWith(`${skill.guestDir}/`))
    return !skill.files.includes(posix.relative(skill.guestDir, path));
  if (!path.startsWith(`${WORKSPACE}/`)) return false;
  const name = posix.relative(WORKSPACE, path);
  const { entries, written, touched, unlisted } = trial.workspace;
  const links = Object.keys(entries).filter((other) => 'target' in (entries[other] ?? {}));
  const mayContainScript = (other: string): boolean => other === '' || `${name}/`.startsWith(`${other}/`);
  return (
    ![testCase.files, trial.files, entries].some((files) => Object.hasOwn(files, name)) &&
    ![written, touched, unlisted, links].some((paths) => paths.some(mayContainScript)) &&
    !/(^|\/)(node_modules|\.git)\//.test(name)
  );
}
