import { expect, test } from 'vitest';
import { formatSkillFile, runCli } from './support/cli.ts';
import { createScriptedModel, runEval, writeProject } from './support/project.ts';

test('completion offers commands, flags and the names in the project, but none that a shell would expand', async () => {
  const cwd = writeProject(
    { trigger: { should: ['Ship it'] } },
    { 'skills/x/SKILL.md': formatSkillFile('s$(id)') },
  );
  await runEval(cwd, createScriptedModel([]), { label: 'v1' });
  for (const [words, expected] of [
    [['ru'], ['runs']],
    [['eval', '--la'], ['--label']],
    [['eval', 's'], ['ship']],
    [
      ['tune', 'ship', '-m', 's'],
      ['scripted', 'sonnet'],
    ],
    [['compare', 'latest', 'v'], ['v1']],
    [
      ['eval', '--only', ''],
      ['trigger', 'follow'],
    ],
  ]) {
    const { stdout } = await runCli(cwd, ['complete', '--', ...words]);
    expect(stdout.match(/^.+(?=\t)/gm)).toEqual(expected);
  }
  for (const shell of ['bash', 'zsh', 'fish'])
    expect((await runCli(cwd, ['completion', shell])).stdout).toContain('skillgauge complete --');
}, 120_000);
