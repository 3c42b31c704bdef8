import { posix } from 'node:path';
import * as z from 'zod';
import { isRecord } from '../../../runtime/record.ts';
import { createSubdocument, createSuiteError, type ParsedDocument, validateDocument } from '../document.ts';
import type { CaseInputs, ImportedCase, SuiteDraft, SuiteWarning } from '../draft.ts';
import { joinCommands } from '../native.ts';
import {
  createIndexedListSchema,
  createIntegerSchema,
  createListSchema,
  createOptionalSchema,
  isContainedPath,
  nonEmptyTextSchema,
  textListSchema,
  textSchema,
} from '../values.ts';
import { createJudgeCheck } from './checks.ts';
import { convertVariables, describeUnsupportedFields, listUnusedFields } from './fields.ts';
import { convertConstraints, convertGrader, graderSchema } from './vally-graders.ts';

// Reads Vally's eval.yaml.

const environmentSchema = createOptionalSchema(
  z.preprocess(
    (value) => (typeof value === 'string' ? { 'a named environment': value } : value),
    z.looseObject({
      skills: textListSchema.optional(),
      files: createListSchema(
        z.object({ src: nonEmptyTextSchema, dest: textSchema.optional(), dest_root: textSchema.optional() }),
      ).optional(),
      commands: textListSchema.optional(),
      env: createOptionalSchema(z.record(z.string(), textSchema)),
    }),
  ),
);
const sharedFields = {
  name: createOptionalSchema(textSchema),
  description: z.unknown().optional(),
  tags: createOptionalSchema(z.union([textListSchema, z.record(z.string(), z.unknown())])),
  environment: environmentSchema,
  agent_environment: environmentSchema,
  graders: createListSchema(graderSchema).default([]),
};
const stimulusSchema = z.looseObject({
  ...sharedFields,
  prompt: nonEmptyTextSchema.optional(),
  turns: textListSchema.default([]),
  rubric: textListSchema.default([]),
  constraints: createOptionalSchema(
    z.looseObject({ expect_skills: textListSchema.optional(), reject_skills: textListSchema.optional() }),
  ),
});
const settingsSchema = createOptionalSchema(z.object({ runs: createIntegerSchema(0, 1000).optional() }));
const specSchema = z.object({
  ...sharedFields,
  config: settingsSchema,
  defaults: settingsSchema,
  stimuli: createIndexedListSchema(stimulusSchema),
});
const invocationSchema = z.strictObject({
  required: textListSchema.default([]),
  disallowed: textListSchema.default([]),
});

type Spec = z.infer<typeof specSchema>;
type Stimulus = z.infer<typeof stimulusSchema>;
type Environment = Partial<NonNullable<Spec['environment']>>;

const UNSUPPORTED_KEYS = ['attachments', 'simulation', 'grading_environment'];

export const isVallySuite = (root: Record<string, unknown>): boolean => Array.isArray(root.stimuli);

export function readVallySuite(document: ParsedDocument): SuiteDraft {
  const spec = validateDocument(specSchema, document);
  const warnings = listUnusedFields(
    document,
    (key) => key in specSchema.shape || /^(version|type|\$schema)$/.test(key),
  );
  const importedCases = spec.stimuli.map(([index, stimulus]) =>
    readStimulus(createSubdocument(document, ['stimuli', index], stimulus), stimulus, spec, warnings),
  );
  const taggedSkill =
    isRecord(spec.tags) && typeof spec.tags.skill === 'string' ? spec.tags.skill : undefined;
  const ref = getOnlySkillName(getEnvironment(spec)) ?? taggedSkill;
  return {
    file: document.file,
    imported: true,
    skill: ref ? { ref, line: 1 } : undefined,
    thresholds: {},
    repeats: (spec.defaults ?? spec.config)?.runs || undefined,
    cases: [],
    importedCases,
    warnings,
  };
}

const getEnvironment = (owner: Spec | Stimulus): Environment =>
  owner.agent_environment ?? owner.environment ?? {};

function getOnlySkillName({ skills = [] }: Environment): string | undefined {
  const [path] = skills.length === 1 ? skills : [];
  return path && posix.basename(path.replaceAll('\\', '/').replace(/\/?SKILL\.md$/i, ''));
}

/** A stimulus's value for a key overrides the suite's. `{ tier: smoke }` gives the tags `tier=smoke` and `smoke`. */
function convertTags(tagSets: Spec['tags'][]): string[] {
  const pairs = Object.entries(Object.assign({}, ...tagSets.filter(isRecord))).flatMap(([key, values]) =>
    (textListSchema.safeParse(values).data ?? [])
      .filter((value) => !/[\s,{]/.test(value))
      .flatMap((value) => [`${key}=${value}`, value]),
  );
  return [...new Set([...tagSets.filter((tags) => Array.isArray(tags)).flat(), ...pairs])];
}

/** Appends to `warnings`. */
function readStimulus(
  document: ParsedDocument,
  stimulus: Stimulus,
  spec: Spec,
  warnings: SuiteWarning[],
): ImportedCase {
  const { name, rubric, constraints = {} } = stimulus;
  const line = document.getLine([]);
  const [prompt, ...replies] = stimulus.turns.length > 0 ? stimulus.turns : [stimulus.prompt];
  if (!prompt) throw createSuiteError(document.file, line, 'This stimulus has no prompt.');
  warnings.push(
    ...listUnusedFields(document, (key) => key in stimulusSchema.shape || UNSUPPORTED_KEYS.includes(key)),
    ...listUnusedFields(
      createSubdocument(document, ['constraints'], constraints),
      (key) => !key.endsWith('duration'),
    ),
  );
  const required = [...(constraints.expect_skills ?? [])];
  const forbidden = [...(constraints.reject_skills ?? [])];
  const checks = [...spec.graders, ...stimulus.graders].flatMap((grader) => {
    const isInvocation = grader.type === 'skill-invocation' && !grader.turn && !grader.scope;
    const invocation = isInvocation && invocationSchema.safeParse(grader.config).data;
    if (!invocation) return convertGrader(grader, rubric.length > 0);
    required.push(...invocation.required);
    forbidden.push(...invocation.disallowed);
    return [];
  });
  const inputs = convertEnvironments([getEnvironment(spec), getEnvironment(stimulus)]);
  const unsupportedField = describeUnsupportedFields(
    Object.fromEntries(UNSUPPORTED_KEYS.map((key) => [key, stimulus[key]])),
  );
  if (replies.length > 0 && required.length > 0)
    warnings.push({ line, message: 'Triggering is measured on the first turn only.' });
  return {
    ...{
      line,
      name,
      prompt: prompt.trim(),
      tags: convertTags([spec.tags, stimulus.tags]),
      required,
      forbidden,
    },
    subject: getOnlySkillName(getEnvironment(stimulus)),
    checks: [...checks, ...rubric.map(createJudgeCheck), ...convertConstraints(constraints)],
    inputs: { ...inputs, replies: replies as string[], problem: unsupportedField ?? inputs.problem },
  };
}

function convertEnvironments(environments: Environment[]): CaseInputs {
  const files = environments.flatMap(({ files = [] }) => files);
  const fixtures = files.map(({ src, dest = src }) => ({ paths: [src], destination: dest }));
  const variables = convertVariables(Object.assign({}, ...environments.map(({ env }) => env)));
  const otherFields = environments.flatMap((environment) =>
    Object.entries(environment).filter(([key]) => !/^(skills|files|commands|commandTimeout|env)$/.test(key)),
  );
  const unsupportedField = describeUnsupportedFields({
    ...Object.fromEntries(otherFields),
    'a dest outside the workspace': files.find(
      ({ src, dest = src, dest_root }) => dest_root === 'assets' || !isContainedPath(dest),
    ),
  });
  return {
    ...variables,
    // A stimulus's file replaces the suite's at the same destination.
    fixtures: unsupportedField
      ? []
      : [
          ...new Map(
            fixtures.map((fixture) => [fixture.destination === '.' ? fixture : fixture.destination, fixture]),
          ).values(),
        ],
    setup: joinCommands(environments.flatMap(({ commands = [] }) => commands)),
    problem: unsupportedField ?? variables.problem,
  };
}
