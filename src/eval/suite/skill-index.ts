import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Diagnostic, InputError } from '../../runtime/errors.ts';
import type { Host } from '../../runtime/host.ts';
import { memoize } from '../../runtime/memoize.ts';
import { isInside } from '../../runtime/paths.ts';
import { findProjectRoot } from '../../runtime/project-root.ts';
import { discoverAllSkills, PROJECT_ROOTS } from '../../runtime/skills/discover.ts';
import { type FoundSkills, isSkillFile, scanSkills } from '../../runtime/skills/scan.ts';
import type { Skill } from '../../runtime/skills/skill.ts';

/** Skill lookups for suites. Each directory is scanned at most once per depth. */
export interface SkillIndex {
  cwd: string;
  /** `cwd` or an ancestor of it. A repository in the home directory is not a project. */
  projectRoot: string;
  host: Host;
  /** `path` is a skill's directory or its SKILL.md. */
  getSkillAt(path: string): Skill | undefined;
  listSkillsUnder(directory: string, depth?: number): Skill[];
  /** The skill in `cwd`, if any, and the skills in `cwd/skills`. */
  listProjectSkills(): Skill[];
  /** The skills under `root` at any depth. The home and filesystem root directories get only a shallow scan. */
  listProjectTree(root: string): Skill[];
  /** In order of precedence, including the shadowed ones. */
  listInstalledSkills(): Promise<Skill[]>;
  /** The skill files and directories that earlier lookups could not read. */
  listUnreadable(): Diagnostic[];
  /** Throws an `InputError` with the cause if `path` is an unreadable skill, or its SKILL.md. */
  assertReadable(path: string): void;
  getDiagnostics(skill: Skill): Diagnostic[];
}

/** Indexes `skills` by name, with directory names as a fallback. The first skill with a given key wins. */
export const indexSkillsByName = memoize((skills: Skill[]) => {
  const reversed = skills.toReversed();
  return new Map([
    ...reversed.map((skill) => [basename(skill.dir), skill] as const),
    ...reversed.map((skill) => [skill.name, skill] as const),
  ]);
}, new WeakMap());

export function createSkillIndex(host: Host): SkillIndex {
  const scans = new Map<string, Skill[]>();
  const diagnostics = new Map<string, Diagnostic[]>();
  const unreadable = new Map<string, Diagnostic>();
  const cwd = realpathSync(host.cwd);
  const detectedRoot = findProjectRoot({ cwd, home: host.home });
  let projectSkills: Skill[] | undefined;
  let installedSkills: Promise<Skill[]> | undefined;

  function recordDiagnostics(scan: FoundSkills): Skill[] {
    for (const [file, group] of Map.groupBy(scan.diagnostics, ({ file }) => file))
      diagnostics.set(file, group);
    for (const diagnostic of scan.diagnostics)
      if (diagnostic.rule === 'unreadable') unreadable.set(diagnostic.file, diagnostic);
    return scan.skills;
  }

  const listSkillsUnder = (directory: string, depth?: number): Skill[] =>
    scans.getOrInsertComputed(`${depth} ${resolve(directory)}`, () =>
      recordDiagnostics(scanSkills(resolve(directory), 'path', new Set(), depth)),
    );

  return {
    cwd,
    projectRoot: detectedRoot === host.home ? cwd : detectedRoot,
    host,
    getSkillAt: (path) => listSkillsUnder(isSkillFile(basename(path)) ? dirname(path) : path, 0)[0],
    listSkillsUnder,
    listProjectSkills() {
      projectSkills ??= [...listSkillsUnder(cwd, 0), ...listSkillsUnder(join(cwd, 'skills'))];
      return projectSkills;
    },
    listProjectTree: memoize((root: string) => {
      const isInHome = ({ file }: Skill): boolean => isInside(host.home, root) && isInside(file, host.home);
      if (root !== host.home && root !== dirname(root))
        return listSkillsUnder(root).filter((skill) => !isInHome(skill));
      const skillRoots = ['skills', ...PROJECT_ROOTS].map((path) => join(root, path));
      return [...listSkillsUnder(root, 1), ...skillRoots.flatMap((path) => listSkillsUnder(path))];
    }),
    listInstalledSkills() {
      installedSkills ??= discoverAllSkills(host).then(recordDiagnostics);
      return installedSkills;
    },
    listUnreadable: () => [...unreadable.values()],
    assertReadable(path) {
      for (const { file, message } of unreadable.values()) {
        if (file === path || (dirname(file) === path && isSkillFile(basename(file))))
          throw new InputError('unreadable-skill', `${file}: ${message}`);
      }
    },
    getDiagnostics: (skill) => diagnostics.get(skill.file) ?? [],
  };
}
