import completion, { type Option, ShellCompDirective } from '@bomb.sh/tab';
import addCommanderCommands from '@bomb.sh/tab/commander';
import type { Command } from 'commander';
import { listProjectNames } from '../../api/names.ts';
import { AGENT_NAMES } from '../../runtime/agents/names.ts';
import type { Io } from '../io.ts';

/** Bash expands each candidate, so a name with any other character is not offered. */
const SAFE_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._:/@+-]*$/u;
const PATH_NAMES = ['reports', 'output', 'out', 'dir', 'directory', 'summary', 'source', 'skills'];

export function printCompletionScript(programName: string, shell: string): void {
  completion.setup(programName, programName, shell);
}

/** Prints the candidates for the last of `words`, in the protocol of the completion scripts. */
export async function printCompletions(program: Command, words: string[], io: Io): Promise<void> {
  addCommanderCommands(program, { completionCommandName: 'completion' });
  const { skills, models, runs, labels } = await listProjectNames({}, io);
  const runNames = ['latest', ...labels, ...runs];
  const candidatesByName: Record<string, readonly string[]> = {
    ...{ target: skills, skill: skills, path: skills, model: models, judge: models, with: models },
    ...{ run: runNames, before: runNames, after: runNames, against: runNames, agent: AGENT_NAMES },
    ...{ 'skill show name': skills, 'skill update name': skills, 'skill remove name': skills },
    'runs unlabel label': labels,
  };
  for (const [path, command] of completion.commands) {
    for (const [name, parameter] of [...command.options, ...command.arguments]) {
      const candidates = candidatesByName[`${path} ${name}`] ?? candidatesByName[name];
      if (!candidates && !PATH_NAMES.includes(name)) continue;
      (parameter as Option).handler = (addCandidate) => {
        for (const candidate of candidates ?? []) if (SAFE_NAME.test(candidate)) addCandidate(candidate, '');
        // The shell completes file names if no candidate matches.
        completion.directive = ShellCompDirective.ShellCompDirectiveDefault;
      };
    }
  }
  completion.parse(words);
}
