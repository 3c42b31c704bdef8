import { once } from 'node:events';
import { cpSync, existsSync, globSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startOllamaFixture } from '../ci/support.ts';
import { formatSkillFile } from '../support/cli.ts';
import { callScript, callSkill, createTextReply, getControlReply, writeProject } from '../support/project.ts';
import { createTempDirectory, writeFiles } from '../support/temp-directory.ts';
import { callRoute, recordEvents, waitUntil } from '../workbench/support.ts';

const ROOT = join(import.meta.dirname, '../..');
const TSC = join(ROOT, 'node_modules/.bin/tsc');
const { scripts, ...manifest } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

/** Packs a copy, since `npm pack` would rebuild dist under the other tests. Only declared dependencies are linked. */
async function install(cwd) {
  const copy = createTempDirectory({ 'package.json': JSON.stringify(manifest) });
  for (const path of manifest.files.filter((each) => existsSync(join(ROOT, each))))
    cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  await execa(TSC, ['--noCheck', '--emitDeclarationOnly', '--outDir', join(copy, 'dist')], { cwd: ROOT });
  const { stdout: tarball } = await execa('npm', ['pack', '--silent', '--offline'], { cwd: copy });
  const home = join(cwd, 'node_modules/skillgauge');
  mkdirSync(home, { recursive: true });
  await execa('tar', ['-xzf', join(copy, tarball), '-C', home, '--strip-components=1']);
  for (const name of [...Object.keys(manifest.dependencies), 'vitest', '@types/node']) {
    const link = join(cwd, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), link, 'junction');
  }
}

const TESTS = `
import { expect, test } from 'vitest';
import { askSkill, describeSkills, runSkill } from 'skillgauge/vitest';

const options = { offline: true, repeats: 1 };
describeSkills({ targets: ['ship'], ...options });

test('my own', async () => {
  expect(await askSkill('ship', 'Ship it', options)).toFire();
  expect(await runSkill('ship', 'Go', options)).toHaveRun('scripts/check.sh');
});
`;

const MISUSES = `
import { expect } from 'vitest';
import { evaluate } from 'skillgauge';
import 'skillgauge/vitest';

// @ts-expect-error
await evaluate({ model: 'sonnet' });
// @ts-expect-error
await evaluate({ models: [() => 42] });
// @ts-expect-error
(await evaluate()).summary.results[0]?.fires.rate;
// @ts-expect-error
expect({}).toHaveFollowedSteps('one');
`;

function answer({ body: { messages } }) {
  const prompt = messages.find(({ role }) => role === 'user').content;
  if (prompt === 'Go')
    return messages.at(-1).content.includes('check ok') ? createTextReply('Done') : callScript('check');
  return getControlReply(prompt) ?? (prompt === 'Ship it' ? callSkill('ship') : createTextReply('La la'));
}

/** The page, every asset, a call and the file watcher work with only the declared dependencies. */
async function expectWorkbenchToServe(packageDirectory, options) {
  const args = [join(packageDirectory, manifest.bin.skillgauge), 'ui', '--no-open', '--port', '0'];
  const server = execa(process.execPath, args, options);
  onTestFinished(() => void server.kill());
  const [line] = await once(createInterface(server.stdout), 'line');
  const url = line.replace('Workbench: ', '');
  const assetDirectory = join(packageDirectory, 'dist/workbench');
  expect(readFileSync(join(assetDirectory, 'LICENSES.txt'), 'utf8')).toContain('==== @codemirror/view ');
  for (const path of ['', ...globSync('*.{js,css}', { cwd: assetDirectory }).map((name) => `assets/${name}`)])
    expect((await fetch(url + path, { method: 'HEAD' })).status, path).toBe(200);
  const events = await recordEvents(url);
  await callRoute(url, 'writeFile', { path: 'evals/notes.yaml', text: 'repeats: 1', version: null });
  await waitUntil(() => expect(events.flatMap(({ kinds }) => kinds)).toContain('suites'));
  server.kill('SIGINT');
  expect(await server).toMatchObject({ exitCode: 0, stderr: 'Press Ctrl-C to stop it.' });
}

test('a separate project with the packed package runs a vitest file offline, and type-checks', async () => {
  const suite = {
    trigger: { should: ['Ship it', 'Missed'], should_not: ['Sing'] },
    follow: [{ prompt: 'Go', expect: [{ steps: 1 }] }],
    thresholds: { fires: 0.5 },
  };
  const examples = [...readFileSync(join(ROOT, 'docs/api.md'), 'utf8').matchAll(/```ts\n(.*?)```/gs)];
  const compilerOptions = {
    strict: true,
    module: 'nodenext',
    target: 'esnext',
    types: ['node'],
    skipLibCheck: true,
    noEmit: true,
  };
  const cwd = writeProject(suite, {
    'package.json': '{ "type": "module" }',
    'tsconfig.json': JSON.stringify({ compilerOptions }),
    'skillgauge.yaml': 'models: [ollama/m]',
    'skills.test.ts': TESTS,
    'misuses.ts': MISUSES,
    ...Object.fromEntries(examples.map(([, code], at) => [`example-${at}.ts`, code])),
  });
  await install(cwd);
  const server = await startOllamaFixture(cwd, answer);
  expect((await server.evaluate()).exitCode).toBe(0);
  const calls = server.requests.length + server.lookups.length;

  const here = {
    cwd,
    reject: false,
    extendEnv: false,
    env: { PATH: process.env.PATH, HOME: cwd, ...server.env },
  };
  async function vitest() {
    const { exitCode } = await execa(
      process.execPath,
      ['node_modules/vitest/vitest.mjs', 'run', '--reporter=json', '--outputFile=result.json'],
      here,
    );
    const tests = JSON.parse(readFileSync(join(cwd, 'result.json'), 'utf8')).testResults[0].assertionResults;
    return {
      exitCode,
      tests,
      statuses: Object.fromEntries(tests.map(({ title, status }) => [title, status])),
    };
  }
  expect(await vitest()).toMatchObject({
    exitCode: 0,
    statuses: {
      'control: fires on "Use the ship skill."': 'passed',
      'fires on "Ship it"': 'passed',
      'fires on "Missed"': 'skipped',
      'stays out of "Sing"': 'passed',
      'follows "Go"': 'passed',
      'threshold: fires': 'passed',
      'my own': 'passed',
    },
  });

  writeFiles(cwd, {
    'skills/ship/SKILL.md': formatSkillFile(
      'ship',
      '1. Run `{skill_dir}/scripts/push.sh`.',
      'Ships the site',
    ),
    'evals/ship.yaml': JSON.stringify({ ...suite, thresholds: { fires: 0.9 } }),
  });
  const { exitCode, tests } = await vitest();
  const failures = tests.filter(({ status }) => status === 'failed');
  expect(exitCode).toBe(1);
  expect(
    Object.fromEntries(failures.map(({ title, failureMessages }) => [title, failureMessages[0]])),
  ).toEqual({
    'follows "Go"': expect.stringContaining('Unmeasured: no stored trial'),
    'threshold: fires': expect.stringMatching(/at least 90%; it is 50%[\s\S]*user +Missed\n +model +La la/),
    'my own': expect.stringContaining('no stored trial'),
  });
  expect(server.requests.length + server.lookups.length).toBe(calls);

  expect(await execa(TSC, [], here)).toMatchObject({ stdout: '', exitCode: 0 });
  // skipLibCheck would hide a declaration that imports a package which is bundled, and so not installed.
  const { stdout: declarationErrors } = await execa(TSC, ['--skipLibCheck', 'false'], here);
  expect(declarationErrors).not.toContain('node_modules/skillgauge/');
  const installed = join(cwd, 'node_modules/skillgauge');
  const listed = await execa(process.execPath, [join(installed, manifest.bin.skillgauge), 'skills'], here);
  expect(listed).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('extract-and-save') });
  expect(readFileSync(join(installed, 'dist/bundle/LICENSES.txt'), 'utf8')).toMatch(
    /==== commander .*Permission is hereby granted/s,
  );
  await expectWorkbenchToServe(installed, here);
  const probe =
    "require.resolve('skillgauge/schemas/suite.schema.json'); import('skillgauge').then((api) => console.log(typeof api.evaluate))";
  expect((await execa(process.execPath, ['-e', probe], here)).stdout).toBe('function');
});
