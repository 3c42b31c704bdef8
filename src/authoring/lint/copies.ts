import { basename, dirname, join, relative } from 'node:path';
import { isExportedCopy } from '../../runtime/export-marker.ts';
import type { Host } from '../../runtime/host.ts';
import { findProjectRoot } from '../../runtime/project-root.ts';
import { SKILL_FILE, type Skill } from '../../runtime/skills/skill.ts';
import { toSpecName } from '../fields.ts';
import { createFinding, type LintOptions } from './lint.ts';
import type { Finding } from './rules.ts';

const EXPORT_ROOTS = ['.claude/skills', '.agents/skills'];

/** Reports each stale copy among `skills`, and each stale copy of them in the project's agent directories. */
export async function lintExportedCopies(
  skills: Skill[],
  host: Host,
  options: LintOptions,
): Promise<Finding[]> {
  const projectRoot = findProjectRoot(host);
  const roots = EXPORT_ROOTS.map((path) => join(projectRoot, path));
  const paths = skills.flatMap(({ file, name }) => [
    dirname(file),
    ...roots.map((root) => join(root, toSpecName(name))),
  ]);
  const directories = [...new Set(paths)].filter(isExportedCopy);
  if (directories.length === 0 || options.rules?.['stale-export'] === 'off') return [];
  const { findNewerCopy } = await import('../export/check.ts');
  const formatPath = (path: string): string => relative(host.cwd, path).replace(/^(?!\.\.[\\/])/, './');
  return directories.flatMap((directory) => {
    const copy = findNewerCopy(directory, host);
    if (!copy) return [];
    const source = formatPath(copy.skill.dir);
    const isDefaultRoot = EXPORT_ROOTS.some(
      (root) => join(host.cwd, root, basename(directory)) === directory,
    );
    const outputFlag = isDefaultRoot ? '' : ` --out ${formatPath(dirname(directory))}`;
    const violation = {
      rule: 'stale-export' as const,
      line: 1,
      message: `This exported copy is stale: its original, ${source}, has changed.`,
      fix: `Run \`skillgauge export ${source} --for ${copy.agent}${outputFlag}\`.`,
    };
    return createFinding(violation, join(directory, SKILL_FILE), options);
  });
}
