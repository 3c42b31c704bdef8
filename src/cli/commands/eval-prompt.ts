import { quote } from 'shell-quote';
import type { EvalInput } from '../../api/evaluate.ts';
import { tryPrompt } from '../../api/try-prompt.ts';
import { formatRunnerId } from '../../eval/data/runner-id.ts';
import type { TrialDetails } from '../../eval/report/trial-details.ts';
import { countReasons } from '../../eval/stats/counts.ts';
import { InputError } from '../../runtime/errors.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { pluralize } from '../../runtime/text.ts';
import { runOperation } from '../context.ts';
import { EXIT_INTERRUPTED, type Io } from '../io.ts';
import { formatDisplayPath } from '../views/diagnostics.ts';
import { formatTable } from '../views/table.ts';
import { renderTrial } from '../views/trial.ts';
import { type EvalFlags, getModelContextOptions } from './eval-options.ts';

export async function runPromptCommand(
  input: EvalInput,
  prompt: string,
  flags: EvalFlags,
  io: Io,
): Promise<void> {
  const [target, otherTarget] = input.targets ?? [];
  if (!target || otherTarget)
    throw new InputError(
      'bad-usage',
      '--prompt needs exactly one skill.',
      'Run `skillgauge eval SKILL --prompt TEXT`.',
    );
  const output = await runOperation(
    tryPrompt,
    { ...input, target, prompt },
    io,
    getModelContextOptions(flags, io),
  );
  io.setExitCode(output.stopped === 'interrupted' ? EXIT_INTERRUPTED : output.exitCode);
  if (flags.json) return io.printJson(output);
  const rows: string[][] = [];
  for (const [runnerId, trials] of Map.groupBy(output.trials, formatRunnerId)) {
    const example = trials.find(({ status }) => status !== 'pass') ?? (trials[0] as TrialDetails);
    io.printStyled(`${renderTrial(example, io.colors)}\n`);
    const outcomes = countReasons(trials.map(describeOutcome)).map(
      ({ reason, trials: trialCount }) => `${reason} in ${trialCount} of ${trials.length}`,
    );
    rows.push([runnerId, outcomes.join('; ')].map(escapeTerminal));
  }
  io.print(`Offered beside ${pluralize(output.competitors.length, 'competing skill')}\n${formatTable(rows)}`);
  io.print(`Prompt as sent: skillgauge show ${quote([formatDisplayPath(output.folder, io)])} --prompt`);
}

function describeOutcome({ status, transcript }: TrialDetails): string {
  return status === 'unmeasured'
    ? status
    : `loaded ${[...new Set(transcript?.loaded)].join(', ') || 'no skill'}`;
}
