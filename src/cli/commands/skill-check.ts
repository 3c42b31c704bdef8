import { type Collision, checkSkillSource } from '../../api/skill-check.ts';
import { pluralize, truncateLine } from '../../runtime/text.ts';
import { runOperation } from '../context.ts';
import { EXIT_INTERRUPTED, type Io } from '../io.ts';
import { formatDisplayPath } from '../views/diagnostics.ts';
import { type EvalFlags, getModelContextOptions, parseEvalFlags } from './eval-options.ts';

export async function runSkillCheckCommand(source: string, flags: EvalFlags, io: Io): Promise<void> {
  const input = { ...parseEvalFlags(flags), source };
  const confirmAndCheck: typeof checkSkillSource = async (settings, context) => {
    await io.confirmCost?.(async () =>
      (await import('../../api/cost-estimate.ts')).estimateSkillCheck(settings, context),
    );
    return checkSkillSource(settings, context);
  };
  const result = await runOperation(confirmAndCheck, input, io, getModelContextOptions(flags, io));
  const { candidates, collisions, requestCount, spent, stopped, exitCode } = result;
  if (flags.json) io.printJson({ collisions, candidates, requestCount, spent, stopped });
  else {
    const takenCount = new Set(collisions.map(({ prompt }) => prompt)).size;
    const caveat = exitCode === 3 ? ', but not every trial was measured' : '';
    for (const collision of collisions) io.print(formatCollision(collision));
    io.print(
      `${candidates.join(', ')} took ${takenCount} of ${pluralize(requestCount, 'request')}${caveat}. Nothing was installed.`,
    );
    io.print(`Run: ${formatDisplayPath(result.folder, io)}`);
  }
  io.setExitCode(stopped === 'interrupted' ? EXIT_INTERRUPTED : exitCode);
}

function formatCollision({ skill, takenBy, prompt, model, trials, measured, file, line }: Collision): string {
  return `${takenBy} takes "${truncateLine(prompt, 200)}" from ${skill}\n  in ${trials} of ${pluralize(measured, 'trial')} on ${model}  ${file}:${line}`;
}
