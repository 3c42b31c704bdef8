import { parseInvocation } from '../../runtime/launchers.ts';
import { isCode } from './blocks.ts';
import { isScriptPath } from './programs.ts';
import { type Candidate, groupCandidates, isDemanded } from './reading.ts';

const USAGE_TITLE = /^\W*(?:(?:basic )?usage|quick ?start|how to use|command)\W*$/i;

/** A skill that demands nothing, and whose usage section shows one script, exists to run that script. */
export function demandSoleScript(candidates: Candidate[]): void {
  if (candidates.some(isDemanded)) return;
  const usages = candidates.filter(
    ({ block, duty }) =>
      isCode(block) && duty !== 'forbidden' && block.headingPath.some(({ prose }) => USAGE_TITLE.test(prose)),
  );
  const programs = [...new Set(usages.map(({ command }) => parseInvocation(command)[0] ?? ''))];
  if (programs.length !== 1 || !programs.every(isScriptPath) || usages[0]?.duty === 'conditional') return;
  const reason = "the usage of the skill's only script";
  for (const usage of usages) Object.assign(usage, { duty: 'required', reason, hasSampleValues: true });
  if (usages.length > 1)
    groupCandidates(
      usages.map((usage) => [usage]),
      reason,
    );
}
