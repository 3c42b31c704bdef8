import { dirname, resolve } from 'node:path';
import type { Run, SkillRecord } from '../../eval/data/run.ts';
import type { Summary } from '../../eval/score/summary.ts';
import { memoize } from '../../runtime/memoize.ts';
import { parseSkill } from '../../runtime/skills/skill.ts';
import type { LintOptions } from './lint.ts';

/** Adds to each broken instruction the lint findings on its lines, in the skill source that `run` stores. */
export async function addLintCitations(
  summary: Summary,
  run: Run,
  cwd: string,
  config: { lint: LintOptions },
): Promise<Summary> {
  if (!summary.results.some(({ instructions }) => instructions.some(({ status }) => status === 'broken')))
    return summary;
  const { lintSkill } = await import('./lint.ts');
  const getDiagnostics = memoize((label: string) => {
    const { source, file } = run.skills[label] as SkillRecord;
    const path = resolve(cwd, file);
    const { skill } = parseSkill(source, { file: path, dir: dirname(path), scope: 'path' });
    const diagnostics = lintSkill(skill, config.lint).map(({ fix, repair, ...diagnostic }) => ({
      ...diagnostic,
      file,
    }));
    return Map.groupBy(diagnostics, ({ line }) => line);
  });
  const results = summary.results.map((result) => ({
    ...result,
    instructions: result.instructions.map((instruction) => {
      const { status, line, endLine } = instruction;
      if (status !== 'broken') return instruction;
      const lint = Array.from(
        { length: endLine - line + 1 },
        (_, offset) => getDiagnostics(result.skill).get(line + offset) ?? [],
      ).flat();
      return lint.length > 0 ? { ...instruction, lint } : instruction;
    }),
  }));
  return { ...summary, results };
}
