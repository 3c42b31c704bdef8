// Combines sibling units: groups options, and applies what one unit says of its neighbour.
import { FAILURE } from './grammar.ts';
import {
  type Candidate,
  createReading,
  groupCandidates,
  isDemanded,
  quoteWords,
  type Reading,
  restrictCandidates,
  type Unit,
} from './reading.ts';

/** A label that is a condition if it has no sibling, as "On macOS" is. */
const RESTRICTIVE_LABEL =
  /^(?:on|for|in|with|without|under|using|while|during|after|at)\b|^(?:where|mac ?os|windows|linux|new|existing|first.time|legacy|older|large|major)\b/i;
const PURPOSE_LABEL = /^to\b/i;

export const isRestrictiveLabel = (label: string): boolean => RESTRICTIVE_LABEL.test(label);
export const hasCandidates = ({ candidates }: Unit): boolean => candidates.length > 0;

/** Combines siblings. If only one has commands, the result has its label. */
export function combineUnits(units: Unit[]): Unit {
  const withCommands = units.filter(hasCandidates);
  const [first] = withCommands;
  if (withCommands.length > 1) groupLabelledUnits(withCommands);
  for (const run of splitAtSubstitutions(withCommands)) applySubstitution(run);
  const candidates = withCommands.flatMap((unit) => unit.candidates);
  return {
    candidates,
    label: withCommands.length === 1 ? first?.label : undefined,
    substitution: first?.substitution,
    override: applyOverrides(units, candidates),
  };
}

/** Applies a label that has no sibling. A purpose is no condition if it is all that a step says. */
export function resolveLabel({ label, ...unit }: Unit, isWholeStep = false): Unit {
  if (
    label &&
    (RESTRICTIVE_LABEL.test(label) || FAILURE.test(label) || (PURPOSE_LABEL.test(label) && !isWholeStep))
  )
    restrictCandidates(unit.candidates.filter(isDemanded), createReading('conditional', label));
  return unit;
}

/** Makes `units` the options of one group. If one of them demands nothing, neither does the group. */
export function groupUnits(units: Unit[], reason: string): void {
  const options = units
    .map(({ candidates }) => candidates)
    .filter((option) => option.some(({ duty }) => duty !== 'forbidden' && duty !== 'example'));
  if (options.length < 2) return;
  const steps = options.flatMap((option) => [...Map.groupBy(option, ({ block }) => block.step).values()]);
  if (steps.every((step) => step.some(isDemanded))) groupCandidates(options, reason);
  else restrictCandidates(options.flat().filter(isDemanded), { duty: 'conditional', reason });
}

function groupLabelledUnits(units: Unit[]): void {
  const labelled = units.filter(({ label }) => label);
  // The options of a group must cover every request, which purposes and failures do not.
  const options = labelled.filter(({ label = '' }) => !PURPOSE_LABEL.test(label) && !FAILURE.test(label));
  const names = options.slice(0, 3).map(({ label = '' }) => quoteWords(label));
  for (const unit of options.length > 1 ? new Set(labelled).difference(new Set(options)) : labelled)
    resolveLabel(unit);
  // Among named options, "Watch mode" is one more, although it reads as an imperative.
  const titled = options.length > 1 ? units.filter(({ label, isTitled }) => isTitled && !label) : [];
  groupUnits([...options, ...titled], `one of ${names.join(', ')}${options.length > 3 ? ', …' : ''}`);
}

/** Each unit that has substitutes, followed by them. */
function splitAtSubstitutions(units: Unit[]): Unit[][] {
  const runs: Unit[][] = [];
  for (const unit of units) {
    // "If it is not installed, install it" prepares the previous command, and does not replace it.
    const isInstallation =
      /installed|available|missing|have/i.test(unit.substitution ?? '') &&
      /\binstall\b/.test(unit.candidates[0]?.command ?? '');
    if (unit.substitution && !isInstallation && runs.length > 0) runs.at(-1)?.push(unit);
    else runs.push([unit]);
  }
  return runs.filter(({ length }) => length > 1);
}

function applySubstitution(units: Unit[]): void {
  const reason = quoteWords(units[1]?.substitution ?? '');
  const options = units.map(({ candidates }) => candidates.filter(({ duty }) => duty !== 'forbidden'));
  const [original = [], ...substitutes] = options;
  if (original.length === 0 || substitutes.flat().length === 0) return;
  // "If A, run x. Otherwise, run y" covers every case.
  const isExhaustive = /otherwise|else/i.test(reason) && original.every(({ duty }) => duty === 'conditional');
  if (!isExhaustive && !original.some(isDemanded)) {
    restrictCandidates(options.flat().filter(isDemanded), { duty: 'conditional', reason });
    return;
  }
  for (const option of options.filter((members) => !members.some(isDemanded)))
    for (const candidate of option) candidate.duty = 'required';
  groupCandidates(options, reason);
}

/** Returns the override that also applies beyond `units`: one that names the step, or has no command to refer to. */
function applyOverrides(units: Unit[], candidates: Candidate[]): Reading | undefined {
  let previous: Candidate[] | undefined;
  let general: Reading | undefined;
  for (const unit of units) {
    const { override } = unit;
    if (override && previous && !namesStep(override)) {
      if (override.duty !== 'forbidden') restrictCandidates(previous.filter(isDemanded), override);
      else if (previous.length === 1)
        Object.assign(previous[0] as Candidate, override, { option: undefined });
      else restrictCandidates(previous, { ...override, duty: 'unclear' });
      previous = [];
    } else general ??= override;
    if (hasCandidates(unit)) previous = unit.candidates;
  }
  if (!general) return undefined;
  restrictCandidates(
    candidates.filter(isDemanded),
    general.duty === 'forbidden' ? { ...general, duty: 'unclear' } : general,
  );
  return candidates.length === 0 || namesStep(general) ? general : undefined;
}

const namesStep = ({ reason }: Reading): boolean => /\bstep\b/i.test(reason);
