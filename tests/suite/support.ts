import { join } from 'node:path';
import { findSuites } from '../../src/eval/suite/find.ts';
import { formatSkillFile } from '../support/cli.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

/** Finds the suites of a project with the skills `pdf` and `csv`, and `files`. Objects are written as JSON. */
export async function loadProjectSuites(files, ...targets) {
  const entries = Object.entries(files).map(([path, content]) => [
    path,
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 1),
  ]);
  const cwd = createTempDirectory({
    'skills/pdf/SKILL.md': formatSkillFile('pdf'),
    'skills/csv/SKILL.md': formatSkillFile('csv'),
    ...Object.fromEntries(entries),
  });
  const result = await findSuites(targets, { cwd, home: join(cwd, '.home'), cacheDir: cwd, env: {} });
  return { ...result, cases: result.suites.flatMap(({ cases }) => cases) };
}

/** Each case as `SKILL +PROMPT` (should fire), `SKILL -PROMPT` (should not) or `SKILL follow PROMPT`, sorted. */
export function describeCases({ suites }) {
  const getMarker = ({ kind, shouldFire }) => (kind === 'follow' ? 'follow ' : shouldFire ? '+' : '-');
  return suites
    .flatMap(({ skill, cases }) => cases.map((item) => `${skill.name} ${getMarker(item)}${item.prompt}`))
    .sort();
}

/** Each warning as `FILE:LINE MESSAGE`, with the path from `evals/`. */
export const describeWarnings = ({ diagnostics }) =>
  diagnostics.map(({ file, line, message }) => `${file.replace(/.*\/evals\//, '')}:${line} ${message}`);

/** Writes `content` to the `evals` directory of `pdf`, and returns that skill's cases. */
export async function readCases(name, content, otherFiles = {}) {
  return (await loadProjectSuites({ [`skills/pdf/evals/${name}`]: content, ...otherFiles }, 'pdf')).cases;
}
