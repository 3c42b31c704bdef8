import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatSkillFile } from '../support/cli.ts';
import { createInstallFixture } from './fixture.ts';

const formatInternalSkill = (name, metadata) =>
  `---\nname: ${name}\ndescription: x\nmetadata:${metadata}\n---\nGo.\n`;
const KITCHEN = {
  'skills/bake/SKILL.md': formatSkillFile('bake'),
  'skills/bake/extras/glaze/SKILL.md': formatSkillFile('glaze'),
  'skills/drinks/beer/SKILL.md': formatSkillFile('brew'),
  'skills/release/SKILL.md': formatInternalSkill('release', '\n  internal: true'),
  'skills/triage/SKILL.md': formatInternalSkill('triage', ' { internal: "true" }'),
  'skills/.bake.bak/SKILL.md': formatSkillFile('bake', 'Old.'),
  'tests/fixtures/broken/SKILL.md': formatSkillFile('broken'),
  '.claude/skills/bake/SKILL.md': formatSkillFile('bake', 'Converted.'),
};

function createKitchen() {
  const project = createInstallFixture();
  return { project, repository: project.createRepository('acme/kitchen', KITCHEN) };
}

test('a bundle omits internal skills, backups and fixtures, and --list installs nothing', async () => {
  const { project } = createKitchen();
  const { skills, internalNames } = JSON.parse(
    (await project.run('skill install acme/kitchen --list --json')).stdout,
  );
  expect(skills).toEqual([
    { name: 'bake', description: 'Does bake', subpath: 'skills/bake' },
    { name: 'brew', description: 'Does brew', subpath: 'skills/drinks/beer' },
  ]);
  expect([internalNames, readdirSync(project.cwd)]).toEqual([['release', 'triage'], []]);
  expect((await project.run('skill install acme/kitchen')).stdout).toContain(
    "'release', 'triage' are marked internal",
  );
  expect(project.listInstalled()).toEqual(['bake', 'beer']);
  project.env.INSTALL_INTERNAL_SKILLS = '1';
  await project.run('skill install acme/kitchen');
  expect(project.listInstalled()).toEqual(['bake', 'beer', 'release', 'triage']);
});

test.each([
  ['acme/kitchen@bake', ['bake']],
  ['acme/kitchen@brew#main', ['brew']],
  ['acme/kitchen/skills@glaze ours', ['ours']],
  ['acme/kitchen --skill beer --skill release --skill brew', ['brew', 'release']],
  ['acme/kitchen/skills/triage', ['triage']],
])('skill install %s selects %s, and update offers no other skill', async (args, expected) => {
  const { project } = createKitchen();
  expect((await project.run(`skill install ${args}`)).exitCode).toBe(0);
  expect(project.listInstalled()).toEqual(expected);
  expect((await project.run('skill update')).stdout).toBe(
    expected.map((name) => `  skill '${name}' is up to date`).join('\n'),
  );
});

test('an unknown name installs nothing', async () => {
  const { project } = createKitchen();
  expect(await project.run('skill install acme/kitchen --skill brew --skill baek')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/no skill named "baek".*Its skills: bake, brew$/s),
  });
  expect(project.listInstalled()).toEqual([]);
});

test("update, restore and remove know each agent's directory, in both scopes", async () => {
  const { project, repository } = createKitchen();
  await project.run('skill install acme/kitchen@bake --agent claude-code --agent codex --agent pi');
  await project.run('skill install acme/kitchen@brew --agent claude-code --user');
  const listSkills = async (flags = '') =>
    JSON.parse((await project.run(`skill list --json${flags}`)).stdout).skills.map(
      ({ name, root, state, commit }) => [join(root, name), state, commit],
    );
  const paths = ['.claude', '.agents'].map((name) => join(project.cwd, name, 'skills/bake'));
  expect(await listSkills()).toEqual(paths.map((path) => [path, 'intact', repository.firstCommit]));
  expect(await listSkills(' --user')).toEqual([
    [join(project.home, '.claude/skills/brew'), 'intact', repository.firstCommit],
  ]);
  expect(existsSync(join(project.cwd, '.thclaws'))).toBe(false);

  const commit = repository.commitFiles({ 'skills/bake/SKILL.md': formatSkillFile('bake', 'New.') });
  rmSync(join(project.cwd, '.agents/skills'), { recursive: true });
  expect((await project.run('skill install')).stdout).toContain("restored skill 'bake' in .agents/skills");
  expect((await project.run('skill update bake --agent gemini-cli')).stdout).toBe(
    "  updated skill 'bake' in .agents/skills",
  );
  expect(await listSkills()).toEqual([
    [paths[0], 'intact', repository.firstCommit],
    [paths[1], 'intact', commit],
  ]);
  await project.run('skill remove bake');
  expect([await listSkills(), paths.filter(existsSync)]).toEqual([[], []]);
});

test.each([
  ['--agent codex', 1],
  ['--agent builtin', 0],
])('install %s warns %i time of syntax that other agents do not read', async (flag, expectedCount) => {
  const project = createInstallFixture({
    'pack/a/SKILL.md': formatSkillFile('a', 'Read `{skill_dir}/x`.'),
    'pack/b/SKILL.md': formatSkillFile('b'),
  });
  const { stderr } = await project.run(`skill install ./pack ${flag}`);
  expect(stderr.match(/uses \{skill_dir\}/g) ?? []).toHaveLength(expectedCount);
});
