import { basename, join, relative } from 'node:path';
import * as z from 'zod';
import type { Suite } from '../../eval/data/case.ts';
import type { OperationContext } from '../../eval/data/context.ts';
import { resolveSuites } from '../../eval/plan/resolve.ts';
import { resolveReportsDirectory } from '../../eval/store/list.ts';
import {
  getTuningsDirectory,
  hashSkillPart,
  readTunings,
  tunedPartsSchema,
} from '../../eval/store/tunings.ts';
import { writeFileAtomically } from '../../runtime/files/write.ts';
import { hashJson } from '../../runtime/hash.ts';
import { findProjectRoot } from '../../runtime/project-root.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { PARTS, VERDICTS } from './search.ts';
import type { Tuning } from './tune.ts';

const rateChangeSchema = z.object({ before: z.number(), after: z.number() });

const storedTuningSchema = tunedPartsSchema.extend({
  id: z.string(),
  /** Relative to the project root. */
  file: z.string(),
  originalSource: z.string(),
  evidenceHash: z.string(),
  /** The command-line flags that affect the search. */
  settings: z.record(z.string(), z.unknown()),
  /** The user declined the candidate in the workbench. */
  isRejected: z.boolean().optional(),
  /** Its other fields are only printed, as JSON. */
  tuning: z.looseObject({
    source: z.string(),
    verdict: z.enum(VERDICTS),
    regressedModels: z.array(z.string()),
    heldOutCaseIds: z.array(z.string()),
    heldOutUses: z.number(),
    renumberedSteps: z.array(z.object({ from: z.number(), to: z.number().nullable() })),
    regressions: z.array(
      z.object({
        competitor: z.string(),
        model: z.string(),
        cases: z.number(),
        fires: rateChangeSchema,
        falseFires: rateChangeSchema,
      }),
    ),
  }),
});

export type StoredTuning = z.infer<typeof storedTuningSchema>;

export interface TuningStore {
  skill: Skill;
  suites: Suite[];
  /** The tunings of this skill that have a candidate, newest first. */
  tunings: StoredTuning[];
  /** Whether the skill's files, its cases and its competitors are those that the verdict was measured with. */
  hasCurrentEvidence(stored: StoredTuning): boolean;
  /** Returns the id of the stored tuning. */
  save(tuning: Tuning & { source: string }, settings: StoredTuning['settings']): string;
  /** The file is kept, since it records a use of the held-out cases. */
  markRejected(stored: StoredTuning): void;
}

/** The tunings of `skill` that have a candidate, newest first. Loads no suite. */
export function readSkillTunings(
  skill: Skill,
  reports: string | undefined,
  { host, emitWarning }: OperationContext,
): StoredTuning[] {
  const file = relative(findProjectRoot(host), skill.file);
  return readTunings(resolveReportsDirectory(host, reports), storedTuningSchema, emitWarning).filter(
    (stored) => stored.file === file,
  );
}

export function openTuningStore(
  skill: Skill,
  suites: Suite[],
  reports: string | undefined,
  context: OperationContext,
): TuningStore {
  const { host } = context;
  const reportsDirectory = resolveReportsDirectory(host, reports);
  const file = relative(findProjectRoot(host), skill.file);
  const tunings = readSkillTunings(skill, reports, context);
  const { records } = resolveSuites(suites, {}, { reports, fresh: true }, { host });
  const evidenceHash = hashJson([
    Object.values(records.skills).map(({ hash }) => hash),
    records.descriptions,
    suites.map(({ sampling, maxSteps, cases }) => [
      sampling,
      maxSteps,
      cases.map(({ line, ...testCase }) => testCase),
    ]),
  ]);

  function writeTuning(stored: StoredTuning): void {
    const path = join(getTuningsDirectory(reportsDirectory), `${basename(stored.id)}.json`);
    writeFileAtomically(path, `${JSON.stringify(stored)}\n`);
  }

  return {
    skill,
    suites,
    tunings,
    hasCurrentEvidence: (stored) => stored.evidenceHash === evidenceHash,
    save(tuning, settings) {
      const tunedParts = PARTS.flatMap(({ part, kind }) => {
        const [hash, originalHash] = [hashSkillPart(tuning.source, part), hashSkillPart(skill.source, part)];
        if (hash === originalHash) return [];
        // A part that is derived from a tuned part inherits its training cases.
        const inheritedIds = tunings
          .flatMap((stored) => stored.tunedParts)
          .flatMap((tuned) => (tuned.hash === originalHash ? tuned.trainingCaseIds : []));
        const caseIds = tuning.trainingCases.flatMap((testCase) =>
          testCase.kind === kind ? [testCase.id] : [],
        );
        return [{ hash, trainingCaseIds: [...new Set([...inheritedIds, ...caseIds])] }];
      });
      const timestamp = new Date().toISOString().replace('T', '-').replace(/[:.Z]/g, '');
      const slug = basename(skill.dir).replace(/[^\p{L}\p{N}]+/gu, '-');
      const id = `${timestamp}-${slug.slice(0, 40)}`;
      writeTuning({
        id,
        file,
        originalSource: skill.source,
        evidenceHash,
        settings,
        tunedParts,
        tuning: { ...tuning },
      });
      return id;
    },
    markRejected: (stored) => writeTuning({ ...stored, isRejected: true }),
  };
}
