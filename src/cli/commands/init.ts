import { relative } from 'node:path';
import { initProject } from '../../api/init.ts';
import { pluralize } from '../../runtime/text.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { formatDisplayPath } from '../views/diagnostics.ts';

export async function runInitCommand(
  { model, judge, json }: { model?: string[]; judge?: string; json?: boolean },
  io: Io,
): Promise<void> {
  const result = await runOperation(initProject, { models: model, judge }, io);
  if (json) return io.printJson(result);
  const { projectRoot, skillCount, suiteFiles, created, kept, starterSkills, secrets } = result;
  io.print(`Found ${pluralize(skillCount, 'skill')} and ${pluralize(suiteFiles.length, 'eval file')}.`);
  for (const file of kept) io.print(`kept    ${formatDisplayPath(file, io)}`);
  for (const file of created) io.print(`created ${formatDisplayPath(file, io)}`);
  if (starterSkills.length > 0)
    io.print(
      "\nStarter suites use each skill's own words, so their rates are optimistic. `skillgauge cases SKILL` drafts real cases.",
    );
  if (result.needsTarball)
    io.print('Before you push the workflow, set its SKILLGAUGE_TARBALL to the package that CI installs.');
  if (secrets.length > 0) io.print(`The workflow reads these repository secrets: ${secrets.join(', ')}.`);
  const directory = relative(io.host.cwd, projectRoot);
  io.print(`\nNext: ${directory ? `cd ${directory} && ` : ''}skillgauge eval`);
}
