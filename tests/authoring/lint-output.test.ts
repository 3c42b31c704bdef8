import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

test('lint previews its fixes, and writes GitHub annotations', async () => {
  const source = '---\ndescription: Does memo\n---\n\nConsider running `make`.\n';
  const cwd = createTempDirectory({ 'a,b/memo/SKILL.md': source, 'a,b/ok/SKILL.md': formatSkillFile('ok') });
  const preview = await runCli(cwd, ['lint', './a,b', '--fix', '--dry-run']);
  expect(preview.stdout).toContain('+name: memo');
  expect(readFileSync(join(cwd, 'a,b/memo/SKILL.md'), 'utf8')).toBe(source);
  const { stdout } = await runCli(cwd, ['lint', './a,b', '--format', 'github'], {
    env: { GITHUB_WORKSPACE: dirname(cwd) },
  });
  expect(stdout).toMatch(
    /^::warning file=[^/]+\/a%2Cb\/memo\/SKILL.md,line=5,endLine=5,title=hedged-instruction::.*%0Afix: /m,
  );
});
