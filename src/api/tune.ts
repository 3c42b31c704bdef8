import { isDeepStrictEqual } from 'node:util';
import { type EditOutcome, tryEditFile } from '../authoring/edit.ts';
import { findSkillWithSuites } from '../authoring/suites.ts';
import { findSkill } from '../authoring/target.ts';
import { readCandidateFile } from '../authoring/tune/candidate-file.ts';
import { addCompetitorCases } from '../authoring/tune/competitors.ts';
import { estimateTuning, type TuningPlan } from '../authoring/tune/plan.ts';
import type { TuningOptions } from '../authoring/tune/setup.ts';
import {
  openTuningStore,
  readSkillTunings,
  type StoredTuning,
  type TuningStore,
} from '../authoring/tune/store.ts';
import { runTuning, type Tuning } from '../authoring/tune/tune.ts';
import { hasWriterFailed } from '../authoring/writer.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { InputError } from '../runtime/errors.ts';
import type { Model } from '../runtime/models/model.ts';
import { type RunSettings, resolveOptions } from './options.ts';

export interface TuneInput extends RunSettings {
  target: string;
  /** A model that reads the training failures and writes more candidates. */
  writer?: string | Model;
  /** The maximum number of search rounds. Default: 3. */
  rounds?: number;
  /** The paths of the user's own candidates: each is a SKILL.md, or a description as plain text. */
  candidates?: string[];
  /** Apply the candidate if its verdict is `better`. */
  write?: boolean;
  /** Stored with the tuning. `write` applies a stored candidate, with no search, if these values match its own. */
  searchSettings?: StoredTuning['settings'];
}

export interface ApplyTuningInput extends Pick<TuneInput, 'target' | 'reports'> {
  /** By default the newest stored tuning. */
  id?: string;
  allowUnproven?: boolean;
}

/** `isStored` is true if the tuning was read from the store. `id` is absent if there is no stored candidate. */
export type TuneOutput = EditOutcome & { id?: string; exitCode: 0 | 1 | 3 } & (
    | { isStored: false; tuning: Tuning }
    | { isStored: true; tuning: StoredTuning['tuning'] }
  );

/** `skillgauge tune`: searches for a better SKILL.md, and stores the candidate. */
export async function tuneSkill(input: TuneInput, context: OperationContext): Promise<TuneOutput> {
  const { target, write } = input;
  const store = await loadTuningStore(input, context);
  const { skill, suites } = store;
  const options = resolveTuningOptions(input, store, context);
  const { candidateFiles } = options;
  // A candidate is compared by its text, since its file may have changed.
  const searchSettings = { ...input.searchSettings, ...(candidateFiles.length > 0 && { candidateFiles }) };
  const reviewed = store.tunings.find(({ originalSource }) => originalSource === skill.source);
  const isReusable =
    reviewed &&
    !reviewed.isRejected &&
    reviewed.tuning.verdict !== 'incomplete' &&
    store.hasCurrentEvidence(reviewed) &&
    Object.entries(searchSettings).every(([name, value]) =>
      isDeepStrictEqual(reviewed.settings[name], value),
    );
  if (write && isReusable) {
    const message = `Using the stored candidate ${reviewed.id}. To search again, omit --write.`;
    context.emitEvent({ type: 'status', message });
    const output = applyStoredTuning(store, { target, id: reviewed.id }, context);
    return { ...output, exitCode: output.error ? 3 : 0 };
  }

  const tuning = await runTuning(skill, suites, options, context);
  const { source, verdict } = tuning;
  let id: string | undefined;
  let storeError: unknown;
  try {
    if (source) id = store.save({ ...tuning, source }, searchSettings);
  } catch (error) {
    storeError = error;
  }
  const isUnreviewed = reviewed && reviewed.tuning.source !== source;
  if (write && id && isUnreviewed)
    context.emitWarning('This candidate differs from the one that `tune` showed last.');
  const shouldWrite = Boolean(write && id && verdict === 'better' && !isUnreviewed);
  const edit = { file: skill.file, before: skill.source, after: source ?? skill.source };
  const outcome = { error: storeError, ...tryEditFile(edit, context.host, shouldWrite) };
  const hasFailed =
    outcome.error || verdict === 'incomplete' || (tuning.writer && hasWriterFailed(tuning.writer));
  return { id, isStored: false, tuning, ...outcome, exitCode: hasFailed ? 3 : 0 };
}

/** `skillgauge tune --dry-run`: validates the input and estimates the search, with no model call. */
export async function planTuning(input: TuneInput, context: OperationContext): Promise<TuningPlan> {
  const store = await loadTuningStore(input, context);
  return estimateTuning(store.skill, store.suites, resolveTuningOptions(input, store, context), context);
}

function resolveTuningOptions(
  input: TuneInput,
  store: TuningStore,
  { host }: OperationContext,
): TuningOptions {
  const { writer, rounds, candidates = [] } = input;
  return {
    ...resolveOptions(input, host),
    writer,
    rounds,
    candidateFiles: candidates.map((path) => readCandidateFile(path, host.cwd)),
    earlierHeldOutIds: store.tunings.map(({ tuning }) => tuning.heldOutCaseIds),
  };
}

/** `skillgauge tune --apply`: applies a stored candidate, with no model call. */
export async function applyTuning(input: ApplyTuningInput, context: OperationContext): Promise<TuneOutput> {
  return applyStoredTuning(await loadTuningStore(input, context), input, context);
}

/** A stored tuning of the skill's current text. */
export interface PendingCandidate {
  id: string;
  originalSource: string;
  tuning: Tuning & { source: string };
  /** The skill's other files, its cases or its competitors changed after the candidate was measured. */
  isEvidenceStale: boolean;
}

/** The newest candidate for the skill's current text. Null if there is none, or if the user rejected it. */
export async function findPendingCandidate(
  input: Pick<ApplyTuningInput, 'target' | 'reports'>,
  context: OperationContext,
): Promise<PendingCandidate | null> {
  const skill = await findSkill(input.target, context.host);
  const tunings = readSkillTunings(skill, input.reports, context);
  const stored = tunings.find(({ originalSource }) => originalSource === skill.source);
  if (!stored || stored.isRejected) return null;
  // The store loads every suite in the project, so it is opened only for a pending candidate.
  const store = await loadTuningStore(input, context);
  const tuning = { ...stored.tuning, verdict: getCurrentVerdict(stored, store) };
  return {
    id: stored.id,
    originalSource: stored.originalSource,
    // `save` stored a whole `Tuning`, of which the schema declares a part.
    tuning: tuning as unknown as PendingCandidate['tuning'],
    isEvidenceStale: !store.hasCurrentEvidence(stored),
  };
}

export async function rejectCandidate(input: ApplyTuningInput, context: OperationContext): Promise<void> {
  const store = await loadTuningStore(input, context);
  store.markRejected(findStoredTuning(store, input));
}

/** `better` holds only while its evidence is current. */
function getCurrentVerdict(stored: StoredTuning, store: TuningStore): Tuning['verdict'] {
  const { verdict } = stored.tuning;
  return verdict === 'better' && !store.hasCurrentEvidence(stored) ? 'no proven gain' : verdict;
}

const formatSearchHint = (target: string): string => `Run \`skillgauge tune ${target}\` to search for one.`;

function findStoredTuning({ skill, tunings }: TuningStore, { id, target }: ApplyTuningInput): StoredTuning {
  const stored = tunings.find((candidate) => candidate.id === (id ?? candidate.id));
  if (stored) return stored;
  const message = `${skill.name} has no stored candidate${id ? ` "${id}"` : ''}.`;
  throw new InputError('no-tuning', message, formatSearchHint(target));
}

async function loadTuningStore({ target, reports }: ApplyTuningInput, context: OperationContext) {
  const { skill, suites } = await findSkillWithSuites(target, context.host);
  return openTuningStore(skill, await addCompetitorCases(suites, context.host), reports, context);
}

function applyStoredTuning(
  store: TuningStore,
  input: ApplyTuningInput,
  context: OperationContext,
): TuneOutput {
  const { file, source } = store.skill;
  const stored = findStoredTuning(store, input);
  const hint = formatSearchHint(input.target);
  const { id, tuning } = stored;
  const isApplied = source === tuning.source;
  if (!isApplied && source !== stored.originalSource)
    throw new InputError('stale-tuning', `${file} changed after the candidate ${id} was found.`, hint);
  const verdict = isApplied ? tuning.verdict : getCurrentVerdict(stored, store);
  if (verdict !== tuning.verdict)
    context.emitWarning("The skill's files, cases or competitors changed after this candidate was measured.");
  const shouldWrite = verdict === 'better' || (verdict !== 'worse' && input.allowUnproven);
  const outcome = tryEditFile({ file, before: source, after: tuning.source }, context.host, shouldWrite);
  const exitCode = outcome.error ? 3 : isApplied || shouldWrite ? 0 : 1;
  return { id, isStored: true, tuning: { ...tuning, verdict }, ...outcome, exitCode };
}
