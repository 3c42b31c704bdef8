import type { Sampling } from '../../runtime/models/model.ts';
import type { HttpStubs } from '../../runtime/sandbox/http/responder.ts';
import type { PackageSpecifiers } from '../../runtime/sandbox/packages/specifiers.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import type { MockTool } from '../../runtime/tools/mock.ts';
import type { CommandClass, Instruction } from '../instructions/instruction.ts';

/** A file's content. A file that was too large to store has only its size. */
export type FileContent = { text: string } | { base64: string } | { size: number };

export type TextTest =
  | { op: 'equals' | 'contains' | 'matches'; value: string; negate?: boolean; flags?: string }
  | { op: 'schema'; schema: Record<string, unknown> };

export type Check = {
  /** The number of the skill's step that this check verifies. */
  step?: number;
  /** Limits the check to this turn of the model, counted from 1. */
  turn?: number;
  /** Cannot pass without the skill, so lift excludes it. */
  needsSkill?: boolean;
} & (
  | {
      type: 'reply';
      test: TextTest;
      /** Tests the commands' output followed by the reply. */
      withOutput?: boolean;
    }
  /** `path` may be a glob. Without a test, the file only has to exist. With `ifExists`, no file passes the test. */
  | { type: 'file'; path: string; test?: TextTest; negate?: boolean; ifExists?: true }
  /** With `atEnd`, only a file that is still in the finished workspace counts. */
  | { type: 'wrote'; path: string; negate?: boolean; atEnd?: true }
  /** All `commands` ran in this order or, with `negate`, none ran. */
  | { type: 'ran'; commands: string[]; negate?: boolean }
  /** The contents of a file of the skill or the workspace reached the model. */
  | { type: 'read'; path: string }
  /** `request` is a request pattern. One request matches it and passes all body `tests` or, with `negate`, none does. */
  | { type: 'requested'; request: string; tests: TextTest[]; negate?: boolean }
  /** With `instructions`, `steps` refers to those, and not to the skill under test. */
  | { type: 'steps'; steps: number[]; instructions?: Instruction[] }
  /** `with` maps argument names to regular expressions. The name `*` selects all arguments, as JSON. */
  | { type: 'called'; tool: string; with?: Record<string, string>; min: number; max?: number }
  | { type: 'limit'; of: 'steps' | 'tokens' | 'calls'; max: number }
  | { type: 'command'; command: string }
  | { type: 'judge'; expectation: string }
  /** A function passed to the library. Its verdict is stored in `Trial.graded` under `key`. */
  | { type: 'custom'; name: string; key: string }
  /** An assertion from another tool's format that cannot be evaluated. It is reported as unmeasured. */
  | { type: 'unsupported'; reason: string }
);

export interface Stub {
  stdout?: string;
  stderr?: string;
  exit?: number;
}

/** Marks the cases that `init` takes from the skill's own text. */
export const STARTER_TAG = 'starter';

/** These select a case, and are no part of its identity. */
export interface CaseLabels {
  name?: string;
  tags?: string[];
}

export interface TriggerCase extends CaseLabels {
  kind: 'trigger';
  id: string;
  line: number;
  prompt: string;
  shouldFire: boolean;
  /** The skill that is expected to fire instead. */
  instead?: string;
  /** Other skills whose loading also passes a positive case. */
  alternatives?: string[];
  /** The workspace of a case from another tool's file. Absent if it is empty. */
  environment?: Environment;
  /** Why the case cannot run. Its trials are still planned, and are unmeasured. */
  problem?: string;
  /** A positive or negative control, excluded from every rate. */
  control?: boolean;
}

/** A trial's inputs other than its prompt. The workspace creates them, and `hashCaseInput` must cover each one. */
export interface Environment {
  files: Record<string, FileContent>;
  /** Variables for every command in the trial. Absent if there are none. */
  env?: Record<string, string>;
  /** A shell command that runs after `files` are written. */
  setup?: string;
  /** By program name or the path of a skill's script, then any leading arguments. A list has one item per call. */
  stubs: Record<string, Stub | Stub[]>;
  /** If set, even to no stubs, HTTP requests are answered and recorded. */
  http?: HttpStubs;
  /** The suite's packages. They are not part of a case's id. */
  packages?: PackageSpecifiers;
  /** The installed versions of `packages` and their dependencies. Set when a run starts. */
  packageVersions?: string[];
}

/** An entry of a suite's `reading` or, with `holds`, of a case's `conditions`. It has either `step` or `line`. */
export interface ReadingOverride {
  step?: number;
  /** In SKILL.md. */
  line?: number;
  /** Limits it to the commands that start with these words. */
  commands?: string[];
  /** Commands that the reader missed. */
  add?: string[];
  duty?: CommandClass;
  holds?: boolean;
  suiteLine: number;
}

export interface FollowCase extends Environment, CaseLabels {
  kind: 'follow';
  id: string;
  line: number;
  prompt: string;
  /** Further user messages, one after each of the model's answers or `AskUserQuestion` calls. */
  replies: string[];
  /** The tools of the suite's `mcp` and `tools` keys. Absent if there are none. */
  tools?: MockTool[];
  expect: Check[];
  /** Applied in order to the skill's instructions when the case is scored. Absent if there are none. */
  reading?: ReadingOverride[];
  /** Why the case cannot run. Its trials are still planned, and are unmeasured. */
  problem?: string;
}

export type Case = TriggerCase | FollowCase;

/** A parsed case, before its id is assigned. */
export type CaseDraft = Omit<TriggerCase, 'id'> | Omit<FollowCase, 'id'>;

export const METRICS = ['fires', 'falseFires', 'follows'] as const;
export type Metric = (typeof METRICS)[number];
export type Thresholds = Partial<Record<Metric, number>>;

export interface SuiteSettings {
  thresholds: Thresholds;
  repeats?: number;
  /** The maximum number of model calls in a follow trial. */
  maxSteps?: number;
  sampling?: Sampling;
}

/** What a suite depends on, other than its file and its skill. */
export interface SuiteSources {
  /** Absolute paths of files and directories, which need not exist. */
  paths: string[];
  /** Absolute globs that match its competitors' directories, or their parents. */
  competitorGlobs: string[];
}

export interface Suite extends SuiteSettings {
  file: string;
  skill: Skill;
  /** The competing skills. */
  alongside: Skill[];
  cases: Case[];
  /** The file is in another tool's format. */
  imported?: boolean;
  listSources?(): SuiteSources;
}

export function getCaseMetric(testCase: Case): Metric {
  if (testCase.kind === 'follow') return 'follows';
  return testCase.shouldFire ? 'fires' : 'falseFires';
}

export function getCaseEnvironment(testCase: Case): Environment {
  return testCase.kind === 'follow' ? testCase : (testCase.environment ?? { files: {}, stubs: {} });
}

export function isControl(testCase: Case): boolean {
  return testCase.kind === 'trigger' && testCase.control === true;
}

export function getCaseTitle(testCase: Case): string {
  return (testCase.kind === 'follow' && testCase.name) || testCase.prompt;
}
