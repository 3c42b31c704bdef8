import type { OperationContext } from '../../eval/data/context.ts';
import type { Verdict } from '../../eval/data/run.ts';
import { evaluateSuites } from '../../eval/evaluate.ts';
import { createBudget } from '../../eval/plan/budget.ts';
import { scoreRun } from '../../eval/score/score.ts';
import { createLinker } from '../../eval/suite/link.ts';
import { readNativeSuite } from '../../eval/suite/native.ts';
import { createSkillIndex } from '../../eval/suite/skill-index.ts';
import { InputError } from '../../runtime/errors.ts';
import type { Model } from '../../runtime/models/model.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { createTemporaryDirectory, removeDirectory } from '../../runtime/temporary-directory.ts';

export interface ReplayResult extends Verdict {
  /** The result of each command that was run. */
  results: { text: string; isError: boolean }[];
}

/** What a scripted model does: it runs `commandLines`, and then answers with `reply`. */
export interface Script {
  commandLines: string[];
  reply: string;
}

const COMMAND_TIMEOUT_MS = 20_000;

function createScriptedModel({ commandLines, reply }: Script): Model {
  const calls = commandLines.map((command, index) => ({
    id: `replay_${index}`,
    name: 'Bash',
    input: { command, timeout: COMMAND_TIMEOUT_MS },
  }));
  return {
    info: {
      id: 'replay',
      provider: 'replay',
      local: true,
      tools: true,
      schemas: true,
      vision: false,
      sampling: {},
    },
    async complete() {
      const pending = calls.splice(0);
      const message = { role: 'assistant', text: pending.length > 0 ? '' : reply, calls: pending } as const;
      return { message, stop: 'done', usage: { input: 0, output: 0 } };
    },
  };
}

/** Runs and scores `draft`, a follow case in a suite's format, in the sandbox. An invalid draft is unmeasured. */
export async function replayDraft(
  draft: object,
  script: Script,
  skill: Skill,
  context: OperationContext,
): Promise<ReplayResult> {
  using cleanup = new DisposableStack();
  const reports = cleanup.adopt(createTemporaryDirectory(), removeDirectory);
  const value = JSON.parse(JSON.stringify({ alongside: [], follow: [draft] }));
  try {
    const parsed = readNativeSuite({ file: skill.file, value, getLine: () => 1 });
    const suite = await createLinker(createSkillIndex(context.host))(parsed, skill);
    const options = {
      selection: { controls: false, repeats: 1 },
      runner: { models: [createScriptedModel(script)] },
      scheduler: { budget: createBudget(undefined) },
      storage: { reports, fresh: true },
    };
    const silentContext = { ...context, emitEvent: () => undefined, emitWarning: () => undefined };
    const { run } = await evaluateSuites([suite], options, silentContext);
    context.signal?.throwIfAborted();
    const { status = 'unmeasured', reason, trial } = scoreRun(run)[0]?.cases[0]?.trials[0] ?? {};
    const results =
      trial?.messages.flatMap((message) => (message.role === 'tool' ? message.results : [])) ?? [];
    return { status, reason, results: results.filter(({ name }) => name === 'Bash') };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { status: 'unmeasured', reason: error.message.replace(`${skill.file}:1: `, ''), results: [] };
  }
}
