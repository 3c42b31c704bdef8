import { lstatSync, readFileSync, realpathSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { formatInlineYaml } from '../authoring/edit.ts';
import { toSpecName } from '../authoring/fields.ts';
import { renderStarterSuite } from '../authoring/init/starter-suite.ts';
import { listSecretNames, renderWorkflow } from '../authoring/init/workflow.ts';
import { writeAllOrNone } from '../authoring/scaffold/scaffold.ts';
import type { Case, Suite } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { findSuites } from '../eval/suite/find.ts';
import { InputError } from '../runtime/errors.ts';
import { findRepositoryRoot } from '../runtime/files/git-ignore.ts';
import { parseModelId } from '../runtime/models/ids.ts';
import { isInside } from '../runtime/paths.ts';
import { CONFIG_NAMES, findConfigFile, findProjectRoot } from '../runtime/project-root.ts';
import type { Skill } from '../runtime/skills/skill.ts';
import { readConfig } from './config.ts';

export interface InitInput {
  models?: string[];
  judge?: string;
}

export interface InitResult {
  projectRoot: string;
  skillCount: number;
  /** The suite files that the project already had. */
  suiteFiles: string[];
  created: string[];
  /** Files that exist, and were not written. */
  kept: string[];
  /** The names of the skills that got a starter suite. */
  starterSkills: string[];
  /** The repository secrets that a new workflow reads. */
  secrets: string[];
  /** Whether a new workflow fails until its `SKILLGAUGE_TARBALL` is set. */
  needsTarball: boolean;
}

const isPresent = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** `skillgauge init`: writes the configuration, workflow and starter suites that the project lacks. */
export async function initProject(input: InitInput, context: OperationContext): Promise<InitResult> {
  const { host, emitWarning } = context;
  for (const id of [input.models ?? [], input.judge ?? []].flat()) parseModelId(id);
  const cwd = realpathSync(host.cwd);
  const detectedRoot = findProjectRoot({ ...host, cwd });
  // A dotfiles repository does not make the home directory a project.
  const projectRoot = detectedRoot === host.home ? cwd : detectedRoot;
  const { suites, untestedSkills } = await findProjectSkills(projectRoot, context);
  const starters = planStarterSuites(untestedSkills, projectRoot, emitWarning);
  const skills = [...new Map(suites.map(({ skill }) => [skill.dir, skill])).values(), ...untestedSkills];
  const contents = new Map(
    [...starters].map(([file, skill]) => [file, renderStarterSuite(skill, file, skills)]),
  );

  const existingConfig = findConfigFile(projectRoot);
  if (existingConfig && (input.models || input.judge))
    emitWarning(`-m and --judge are not applied: ${existingConfig} exists.`);
  const settings = existingConfig
    ? readConfig({ cwd: projectRoot })
    : chooseSettings(input, suites, starters.size > 0, emitWarning);
  const modelIds = [settings.models ?? 'local', settings.judge ?? []].flat();
  const repositoryRoot = findRepositoryRoot(projectRoot) ?? projectRoot;
  const directory = relative(repositoryRoot, projectRoot).replaceAll(sep, '/');
  const workflowFile = join(
    repositoryRoot,
    '.github/workflows',
    `${toSpecName(`skillgauge ${directory}`)}.yml`,
  );
  const isDependency = isLockedDependency(projectRoot, repositoryRoot);
  const projectFiles = [
    [existingConfig ?? join(projectRoot, CONFIG_NAMES[0] as string), renderConfig(settings)],
    [workflowFile, renderWorkflow({ modelIds, directory, isDependency })],
  ] as const;
  const newFiles = new Map([...projectFiles.filter(([file]) => !isPresent(file)), ...contents]);
  writeAllOrNone(newFiles);
  return {
    projectRoot,
    skillCount: skills.length,
    suiteFiles: [...new Set(suites.map(({ file }) => file))],
    created: [...newFiles.keys()],
    kept: projectFiles.map(([file]) => file).filter((file) => !newFiles.has(file)),
    starterSkills: [...starters.values()].map(({ name }) => name),
    secrets: newFiles.has(workflowFile) ? listSecretNames(modelIds) : [],
    needsTarball: newFiles.has(workflowFile) && !isDependency,
  };
}

/** Whether `npm ci` installs skillgauge in a fresh checkout. It cannot from a path outside the repository. */
function isLockedDependency(projectRoot: string, repositoryRoot: string): boolean {
  const lockFile = join(projectRoot, 'package-lock.json');
  if (!isPresent(lockFile)) return false;
  const entry = parseJsonc(readFileSync(lockFile, 'utf8'))?.packages?.['node_modules/skillgauge'];
  if (!entry) return false;
  const source = String(entry.resolved ?? '');
  const isPath = entry.link || source.startsWith('file:');
  return !isPath || isInside(resolve(projectRoot, source.replace(/^file:/, '')), repositoryRoot);
}

/** Finds what `eval` will find once the project has a configuration file. */
async function findProjectSkills(cwd: string, { host, emitEvent, emitWarning }: OperationContext) {
  const found = await findSuites([], { ...host, cwd }, { allowUntested: true, isProject: true }).catch(
    (error) => {
      if (!(error instanceof InputError) || error.code !== 'no-suite') throw error;
      throw new InputError(
        'no-skill',
        `There is no SKILL.md under ${cwd}.`,
        '`skillgauge new NAME` creates a skill.',
      );
    },
  );
  emitEvent({ type: 'diagnostics', diagnostics: found.diagnostics });
  const names = [...Map.groupBy(found.suites, ({ skill }) => skill.dir).values()].flatMap((suites) =>
    suites.some(({ cases }) => cases.some(({ kind }) => kind === 'trigger'))
      ? []
      : (suites[0] as Suite).skill.name,
  );
  if (names.length > 0)
    emitWarning(
      `No trigger cases, so the gate cannot tell if another skill takes their requests: ${names.join(', ')}. \`skillgauge cases SKILL\` drafts some.`,
    );
  return found;
}

/** Assigns each skill that a model can load an unused file in `evals`. */
function planStarterSuites(
  skills: Skill[],
  root: string,
  emitWarning: OperationContext['emitWarning'],
): Map<string, Skill> {
  const starters = new Map<string, Skill>();
  const isFree = (file: string): boolean => !starters.has(file) && !isPresent(file);
  const { loadable = [], other = [] } = Object.groupBy(skills, ({ manualOnly, description, whenToUse }) =>
    !manualOnly && (description || whenToUse) ? 'loadable' : 'other',
  );
  for (const skill of loadable) {
    const stem = skill.name
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\d_-]+/gu, '-')
      .slice(0, 64);
    let file = join(root, 'evals', `${stem}.yaml`);
    for (let index = 2; !isFree(file); index++) file = join(root, 'evals', `${stem}-${index}.yaml`);
    starters.set(file, skill);
  }
  if (other.length > 0)
    emitWarning(
      `No starter suite, since they have no description or a model may not load them: ${other.map(({ name }) => name).join(', ')}.`,
    );
  return starters;
}

type Settings = InitInput & { only?: Case['kind'] };

/** A case that is always unmeasured would fail every pull request. */
function chooseSettings(
  { models = ['local'], judge }: InitInput,
  suites: Suite[],
  hasStarters: boolean,
  emitWarning: OperationContext['emitWarning'],
): Settings {
  const cases = suites.flatMap((suite) => suite.cases);
  const isUnmeasurable = (testCase: Case): boolean =>
    testCase.kind === 'follow' &&
    (!!testCase.problem ||
      testCase.expect.some(({ type }) => type === 'unsupported' || (type === 'judge' && !judge)));
  if (!cases.some(isUnmeasurable)) return { models, judge };
  if (!hasStarters && !cases.some(({ kind }) => kind === 'trigger'))
    return { models, judge: judge ?? models[0] };
  emitWarning(
    'Some follow cases need a judge or cannot run, so skillgauge.yaml sets `only: trigger`. `skillgauge eval --only follow --dry-run` shows what they need.',
  );
  return { models, judge, only: 'trigger' };
}

function renderConfig({ models = [], judge, only }: Settings): string {
  const lines = [
    '# The models to test. `skillgauge models` lists those that work on this machine.',
    `models: ${formatInlineYaml(models)}`,
    '# Grades the checks that are written in prose.',
    judge ? `judge: ${formatInlineYaml(judge)}` : '# judge: sonnet',
    ...(only
      ? ['# Some follow cases need a judge or cannot run. Remove this line to run them.', `only: ${only}`]
      : []),
    '# Pull requests are compared with their base branch. Thresholds are fixed limits: set them from a first run.',
    '# thresholds: { fires: 90%, false_fires: 10%, follows: 80% }',
    '# require_suites: true',
  ];
  return `${lines.join('\n')}\n`;
}
