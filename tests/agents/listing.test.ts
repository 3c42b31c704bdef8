import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { formatSkillFile, runCli } from '../support/cli.ts';
import { writeProject } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import { runCliWithServer, startScriptedServer } from './support.ts';

const createDescription = (wordCount) =>
  Array.from({ length: wordCount }, (_, index) => `word${index}`).join(' ');

const createProject = (descriptions) =>
  createTempDirectory(
    Object.fromEntries(
      Object.entries(descriptions).map(([name, description]) => [
        `.claude/skills/${name}/SKILL.md`,
        formatSkillFile(name, 'Say hello.', description),
      ]),
    ),
  );

/** A PATH with bubblewrap and the agent programs in `commands`, and no other agent. */
function createSearchPath(commands) {
  const directory = createTempDirectory({});
  for (const command of ['bwrap', ...commands]) symlinkSync(which.sync(command), join(directory, command));
  return { directory, env: { PATH: directory } };
}

test('reports what each installed agent lists, and lint --for agrees', async () => {
  const cwd = createProject({
    colon: 'Use when: asked',
    escaped: JSON.stringify('Use for <a> & "b"\non two lines'),
    long: createDescription(300),
    manual: 'Use when asked\ndisable-model-invocation: true',
  });
  mkdirSync(join(cwd, '.tmp'));
  const { exitCode, stdout } = await runCli(cwd, ['agents', '--json'], {
    env: { TMPDIR: join(cwd, '.tmp') },
  });
  const { agents, missing } = JSON.parse(stdout);
  expect([exitCode, missing], stdout).toEqual([0, []]);
  expect(
    Object.fromEntries(agents.map(({ name, skills }) => [name, skills.map(({ shown }) => shown)])),
  ).toEqual({
    pi: ['absent', 'whole', 'whole', 'absent'],
    opencode: ['whole', 'whole', 'whole', 'whole'],
    'claude-code': ['whole', 'whole', 'truncated', 'absent'],
    codex: ['name', 'name', 'name', 'name'],
    'gemini-cli': ['whole', 'whole', 'whole', 'whole'],
  });
  expect(agents.map(({ model }) => model?.split('-')[0])).toEqual([
    undefined,
    undefined,
    'claude',
    'gpt',
    'gemini',
  ]);
  expect(readdirSync(join(cwd, '.tmp'))).toEqual([]);

  // Moved out of .claude, which some of the agents do not search.
  symlinkSync('.claude/skills', join(cwd, 'linked'));
  const { diagnostics } = JSON.parse(
    (await runCli(cwd, ['lint', 'linked', '--for', 'all', '--json'])).stdout,
  );
  const listSkills = (pattern) =>
    diagnostics.filter(({ message }) => pattern.test(message)).map(({ file }) => file.split('/').at(-2));
  expect(listSkills(/does not accept/)).toEqual(['colon']);
  expect(listSkills(/^pi does not accept/)).toEqual(['colon']);
  expect(listSkills(/truncates/)).toEqual(['long']);
  expect(listSkills(/^Codex shows its model only the name/)).toHaveLength(4);
});

test("a named skill shares the model's listing budget with the project's skills", async () => {
  const cwd = createProject(
    Object.fromEntries(Array.from('abcdefghij', (name) => [name, createDescription(80)])),
  );
  const { env } = createSearchPath(['claude']);
  const runAgents = async (model) => (await runCli(cwd, ['agents', 'j', '-m', model], { env })).stdout;
  expect(await runAgents('claude-sonnet-4-6')).toMatch(
    /model claude-sonnet-4-6.*\nj +(truncated|name)\n.*had 10 skills/s,
  );
  expect(await runAgents('claude-sonnet-5-6')).toMatch(
    /^codex +not installed .*@openai\/codex.*\nj +whole\n/ms,
  );
});

test('reports an agent that cannot start, and rejects an unknown skill', async () => {
  const cwd = createProject({ ship: 'Ships' });
  const { directory, env } = createSearchPath([]);
  writeFileSync(join(directory, 'pi'), '#!/bin/sh\necho broken; exit 1\n', { mode: 0o755 });
  const { exitCode, stdout } = await runCli(cwd, ['agents', '--json'], { env });
  expect(exitCode).toBe(3);
  expect(JSON.parse(stdout).agents).toEqual([
    { name: 'pi', skills: [], error: expect.stringContaining('broken') },
  ]);
  expect(await runCli(cwd, ['agents', 'shop'], { env })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('"shop"'),
  });
});

test('a missed trigger cites the listing in every format, and tune rewrites no description for Codex', async () => {
  const prompts = ['Publish it', 'Release it', 'Deploy it', 'Upload it'];
  const cwd = writeProject({ trigger: { should: prompts } });
  const load = { name: 'exec_command', input: { cmd: 'cat /skills/ship/SKILL.md' } };
  const server = await startScriptedServer(() => ({ 'Use the ship skill.': [load] }));
  const args = ['ship', '--agent', 'codex', '-m', 'oai/model'];
  const citation = 'the agent listed only its name';

  expect((await runCliWithServer(cwd, server, ['eval', ...args])).stdout).toContain(citation);
  for (const format of ['markdown', 'junit', 'json'])
    expect((await runCli(cwd, ['report', '--format', format])).stdout, format).toContain(citation);

  const { stdout, stderr } = await runCliWithServer(cwd, server, ['tune', ...args, '--json']);
  expect(stderr).toMatch(/Codex shows its model only the name/);
  expect(stdout).toMatch(/"attempts": ?\[\]/);
});
