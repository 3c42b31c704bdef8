import { truncateLine } from '../../runtime/text.ts';
import { callTool } from '../../runtime/tools/call.ts';
import { standardTools } from '../../runtime/tools/standard.ts';
import { getCommandVerdictKey } from '../checks/check.ts';
import { createFailVerdict, createUnmeasuredVerdict, PASS } from '../checks/verdict.ts';
import type { FollowCase } from '../data/case.ts';
import type { Trial, Verdict } from '../data/run.ts';
import { explainError } from './attribution.ts';
import type { TrialContext } from './context.ts';
import { type Workspace, WRITING_TOOLS } from './workspace.ts';

/** Runs the check commands that `trial` has no verdict for. `isFresh` is false if `trial` did not run in `workspace`. */
export async function gradeCommands(
  trial: Trial,
  testCase: FollowCase,
  workspace: Workspace,
  isFresh: boolean,
  context: TrialContext,
): Promise<void> {
  const commands = listPendingCommands(trial, testCase);
  if (commands.length === 0) return;
  // A check command can read any skill, and its verdict is stored with the trial.
  for (const skill of workspace.skills) trial.opened[skill.name] = context.getSnapshot(skill).hash;
  try {
    if (!isFresh) await restoreWorkspace(trial, workspace, context);
    for (const command of commands)
      trial.graded[getCommandVerdictKey(command)] = await runCheckCommand(command, workspace);
  } catch (error) {
    const verdict = createUnmeasuredVerdict(explainError(error));
    for (const command of listPendingCommands(trial, testCase))
      trial.graded[getCommandVerdictKey(command)] = verdict;
  }
}

export function listPendingCommands({ graded }: Trial, { expect }: FollowCase): string[] {
  return expect
    .flatMap((check) => (check.type === 'command' ? check.command : []))
    .filter((command) => (graded[getCommandVerdictKey(command)]?.status ?? 'unmeasured') === 'unmeasured');
}

async function runCheckCommand(command: string, workspace: Workspace): Promise<Verdict> {
  const { exitCode, output, harnessError, timedOut } = await workspace.runCommand(command);
  if (harnessError || timedOut)
    return createUnmeasuredVerdict(harnessError ?? `the check \`${truncateLine(command)}\` timed out`);
  if (exitCode === 0) return PASS;
  return createFailVerdict(
    `expected \`${truncateLine(command)}\` to succeed; it exited with ${exitCode}${output.trim() && `: ${truncateLine(output, 120)}`}`,
  );
}

/**
 * Replays a stored trial's writing calls, then overwrites its text files with their stored content. Every runner
 * records calls in our tool names. The Write tool is used because it does not follow a link out of the workspace.
 */
async function restoreWorkspace(
  { messages, files }: Trial,
  workspace: Workspace,
  { sandbox, signal }: TrialContext,
): Promise<void> {
  const calls = messages
    .flatMap((message) => (message.role === 'assistant' ? message.calls : []))
    .filter(({ name }) => WRITING_TOOLS.includes(name));
  for (const [path, content] of Object.entries(files))
    if (content && 'text' in content)
      calls.push({ id: path, name: 'Write', input: { path, content: content.text } });
  const toolContext = { sandbox, getFilesystem: workspace.getFilesystem, signal, state: {} };
  for (const call of calls) await callTool(call, standardTools, toolContext);
}
