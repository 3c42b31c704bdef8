import type { TracedShell } from '../../../../runtime/agents/shell-trace.ts';
import type { CommandInvocation } from '../../../../runtime/sandbox/sandbox.ts';
import { findMissingPrograms } from '../../../../runtime/sandbox/trace.ts';
import type { Effect } from '../../../../runtime/tools/tool.ts';

type CommandEffect = Extract<Effect, { type: 'command' }>;

/** Assigns the shells that an agent started to the model's Bash calls. */
export interface CommandMatcher {
  /** Forgets the shells so far, which the agent started for itself. */
  discardShells(): void;
  /** Removes and returns the shell of each of `commands`, if it has one. */
  claimShells(commands: string[]): (TracedShell | undefined)[];
  /** Removes and returns the shells whose command occurs in `code`, or all of them. */
  claimCodeShells(code?: string): TracedShell[];
  /** What `shells` have run. `defaultExitCode` applies if the trace has none. */
  createEffect(shells: TracedShell[], output: string, defaultExitCode: number): CommandEffect;
  /** Updates earlier effects in place, since a command can outlive its call's result. */
  refreshEffects(): void;
}

/** Wrappers quote a command, and Claude Code also redirects its input. */
const normalizeScript = (script: string): string => script.replace(/<\s*\/dev\/null|['"\\\s]/g, '');

export function createCommandMatcher(
  listNewShells: () => TracedShell[],
  translatePaths: (text: string) => string,
): CommandMatcher {
  const refreshers: (() => void)[] = [];
  let unclaimed: TracedShell[] = [];

  function claimAllShells(): TracedShell[] {
    const shells = [...unclaimed, ...listNewShells()];
    unclaimed = [];
    return shells;
  }

  function claimShells(commands: string[]): (TracedShell | undefined)[] {
    const scripts = new Map(claimAllShells().map((shell) => [shell, normalizeScript(shell.script)]));
    const texts = commands.map(normalizeScript);
    const claimed: (TracedShell | undefined)[] = [];
    // One command can contain another, so the longest chooses first, and takes the shortest script.
    for (const [index, text] of [...texts.entries()].sort(([, a], [, b]) => b.length - a.length)) {
      const matches = [...scripts].filter(([, script]) => text && script.includes(text));
      const [shell] = matches.sort(([, a], [, b]) => a.length - b.length)[0] ?? [];
      claimed[index] = shell;
      if (shell) scripts.delete(shell);
    }
    unclaimed = [...scripts.keys()];
    // An agent may rewrite a command beyond recognition.
    return texts.map((text, index) => claimed[index] ?? (text ? unclaimed.shift() : undefined));
  }

  function createEffect(shells: TracedShell[], output: string, defaultExitCode: number): CommandEffect {
    const executed: CommandInvocation[] = [];
    const readTraces = () => {
      const traces = shells.map((shell) => shell.read(output));
      executed.length = 0;
      for (const { argv, cwd, ...flags } of traces.flatMap((trace) => trace.executed))
        executed.push({ ...flags, argv: argv.map(translatePaths), cwd: translatePaths(cwd) });
      return traces;
    };
    const traces = readTraces();
    if (traces.some(({ exitCode }) => exitCode === undefined)) refreshers.push(readTraces);
    const missing = [
      ...new Set([...traces.flatMap((trace) => trace.missing), ...findMissingPrograms(output)]),
    ];
    return {
      type: 'command',
      exitCode: traces.at(-1)?.exitCode ?? defaultExitCode,
      timedOut: false,
      executed,
      missing,
    };
  }

  return {
    discardShells: () => void claimAllShells(),
    claimShells,
    claimCodeShells(code) {
      const { claimed = [], others = [] } = Object.groupBy(claimAllShells(), ({ script }) =>
        code === undefined || normalizeScript(code).includes(normalizeScript(script)) ? 'claimed' : 'others',
      );
      unclaimed = others;
      return claimed;
    },
    createEffect,
    refreshEffects() {
      for (const refresh of refreshers) refresh();
    },
  };
}
