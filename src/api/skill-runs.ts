import { existsSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Case, isControl } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { Run, RunHeader } from '../eval/data/run.ts';
import { HEADER_FILE } from '../eval/store/layout.ts';
import { listRuns, resolveReportsDirectory } from '../eval/store/list.ts';
import { readHeaders } from '../eval/store/read.ts';
import { yieldIfSliceExpired } from '../runtime/event-loop.ts';
import { hashJson } from '../runtime/hash.ts';
import type { Host } from '../runtime/host.ts';
import { memoize } from '../runtime/memoize.ts';
import { findProjectRoot } from '../runtime/project-root.ts';

/** What a run planned for one skill. */
export interface SkillRunOutline {
  directory: string;
  startedAt: string;
  /** The skill's key in `Run.skills`. */
  label: string;
  /** Relative to the project. */
  file: string;
  /** Changes with any file of the skill. */
  version: string;
  models: string[];
  caseKinds: Case['kind'][];
}

const outlineCache = new Map<string, { mtimeMs: number; outlines: SkillRunOutline[] }>();

type OutlineContext = Pick<OperationContext, 'host' | 'emitWarning'>;

/** The outlines of the SKILL.md at `path`. */
export async function listSkillRuns(path: string, context: OutlineContext): Promise<SkillRunOutline[]> {
  const isSkillFile = createSkillFileTest(path, context.host);
  return (await listRunOutlines(context)).filter(({ file }) => isSkillFile(file));
}

/** One outline per run and skill, newest first. Excludes shards, and runs of a git commit. */
export async function listRunOutlines({ host, emitWarning }: OutlineContext): Promise<SkillRunOutline[]> {
  const skillRuns: SkillRunOutline[] = [];
  for (const directory of listRuns(resolveReportsDirectory(host), emitWarning)) {
    const mtimeMs = statSync(join(directory, HEADER_FILE), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    let entry = outlineCache.get(directory);
    if (entry?.mtimeMs !== mtimeMs) {
      await yieldIfSliceExpired();
      const [stored] = readHeaders([directory], emitWarning);
      if (!stored) continue;
      entry = { mtimeMs, outlines: createOutlines(stored.header, directory) };
      outlineCache.set(directory, entry);
    }
    skillRuns.push(...entry.outlines);
  }
  return skillRuns;
}

/** Returns a function that tests whether a `SkillRecord.file` is the file at `path`, through any symbolic link. */
export function createSkillFileTest(path: string, host: Host): (file: string) => boolean {
  const resolveLinks = (file: string): string => (existsSync(file) ? realpathSync.native(file) : file);
  const [projectRoot, realPath] = [findProjectRoot(host), resolveLinks(path)];
  return memoize((file: string) => resolveLinks(resolve(projectRoot, file)) === realPath);
}

function createOutlines(header: RunHeader, directory: string): SkillRunOutline[] {
  if (header.shards || header.commit) return [];
  const suitesByLabel = Map.groupBy(header.suites, ({ skill }) => skill);
  const models = header.models.map(({ id }) => id);
  return Object.entries(header.skills).map(([label, { file, hash, source }]) => {
    const cases = suitesByLabel.get(label)?.flatMap((suite) => suite.cases) ?? [];
    const caseKinds = [...new Set(cases.flatMap((testCase) => (isControl(testCase) ? [] : testCase.kind)))];
    return {
      directory,
      startedAt: header.startedAt,
      label,
      file,
      version: hashJson([hash, source]),
      models,
      caseKinds,
    };
  });
}

/** `run` without its other skills, which do not affect the scores of `label`. */
export function narrowRun(run: Run, label: string): Run {
  return {
    ...run,
    skills: Object.fromEntries(Object.entries(run.skills).filter(([key]) => key === label)),
    suites: run.suites.filter(({ skill }) => skill === label),
    trials: run.trials.filter(({ skill }) => skill === label),
  };
}
