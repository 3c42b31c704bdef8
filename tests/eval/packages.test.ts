import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { isRegistrySpecifier } from '../../src/runtime/sandbox/packages/specifiers.ts';
import { describeBackends } from '../sandbox/backends.ts';
import { runCli } from '../support/cli.ts';
import { describeResult } from '../support/outcome.ts';
import { startRegistries, writeArchive, writeWheel } from '../support/packages.ts';
import { callBash, createScriptedModel, createTextReply, runEval, writeProject } from '../support/project.ts';
import { startHttpServer } from '../support/server.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

const TIMEOUT_MS = 240_000;
const approvePackages = async () => true;
const createSuite = (packages, testCase = {}) => ({
  packages,
  follow: [{ prompt: 'Go', expect: [{ reply_contains: 'Done' }], ...testCase }],
});

async function createFixture(packages, testCase = {}) {
  const markerPath = join(createTempDirectory(), 'package-code-ran');
  const registries = await startRegistries(markerPath);
  writeWheel(registries.wheelDirectory, 'chart', '1.0');
  const cwd = writeProject(createSuite(packages, testCase), {
    ...registries.homeFiles,
    '.npmrc': 'ignore-scripts=false\nregistry=http://127.0.0.1:1/\n',
    'skills/ship/scripts/a.mjs': "import text from 'greeter'; console.log(text);",
    'skills/ship/scripts/a.cjs': "console.log(require('greeter'));",
    'skills/ship/scripts/a.py': 'import chart; print(chart.VERSION)',
  });
  async function runCommands(commands, options = {}) {
    const model = createScriptedModel([...commands.map(callBash), createTextReply('Done')]);
    const { result, run } = await runEval(cwd, model, { sandbox: 'none', controls: false, ...options });
    const outputs = run.trials[0]?.messages.flatMap(({ results = [] }) =>
      results.map(({ text }) => text.trim()),
    );
    return { outcome: describeResult(result), result, run, outputs: outputs?.slice(1) };
  }
  return { ...registries, cwd, markerPath, runCommands };
}

describeBackends(['bubblewrap'], () => {
  test(
    'installs once, for all scripts, and exposes no network, key, home directory or writable cache',
    async () => {
      const hostServer = await startHttpServer(() => ({ json: 'real network' }));
      const http = { 'https://api.example.test/a': { body: 'stub' } };
      const fixture = await createFixture(
        { python: 'chart>=1', npm: 'greeter@1' },
        { http, setup: 'chart-cli' },
      );
      const { cwd, runCommands } = fixture;
      const usage = [
        'cp /skills/ship/scripts/a.* .; chart-cli; greeter',
        'for root in . /skills/ship/scripts; do node $root/a.mjs; node $root/a.cjs; python3 $root/a.py; done',
        'curl -s https://api.example.test/a',
      ];
      const expected = ['chart 1.0\ngreeter hello', 'hello\nhello\n1.0\nhello\nhello\n1.0', 'stub'];
      const probes = [
        `curl -s ${hostServer.url}; curl -s --noproxy '' ${hostServer.url}; curl -sp --noproxy '' ${hostServer.url}`,
        `env; cat ${cwd}/.home/.npmrc ~/.npmrc`,
        `grep -rsIlE 'PRIVATE KEY|fake-|${fixture.url}|${fixture.wheelDirectory}' /node_modules /packages /etc/proxy /run /tmp /workspace; ls /etc/proxy`,
        'touch /node_modules/new /packages/python/new; rm /packages/python/chart.py; chmod 777 /node_modules',
      ];
      const env = { OPENAI_API_KEY: 'fake-key' };
      const { outcome, outputs, run } = await runCommands([...usage, ...probes], {
        sandbox: 'system',
        approvePackages,
        env,
      });
      const [networkOutput, environmentOutput, searchOutput, writeOutput] = outputs.slice(usage.length);
      expect(outputs.slice(0, usage.length)).toEqual(expected);
      expect(networkOutput.match(/The sandbox has no network/g)).toHaveLength(2);
      expect(hostServer.requests).toEqual([]);
      expect(environmentOutput).toContain('PYTHONPATH=');
      expect(JSON.stringify(run)).not.toMatch(/fake-(key|registry)/);
      expect(searchOutput).toBe('ca.pem\nwgetrc');
      expect(writeOutput.match(/Read-only file system/g)).toHaveLength(4);
      expect(existsSync(fixture.markerPath)).toBe(false);
      expect(run.suites[0].cases[0].packageVersions).toEqual(['chart==1.0', 'greeter@1.2.0']);
      expect(outcome).toBe('pass');

      const requestCount = fixture.requests.length;
      expect((await runCommands(usage, { sandbox: 'none', approvePackages })).outputs).toEqual(expected);
      expect(fixture.requests).toHaveLength(requestCount);
    },
    TIMEOUT_MS,
  );
});

test(
  'concurrent runs share an installation, whose versions are part of the trial key',
  async () => {
    const { cwd, runCommands, wheelDirectory } = await createFixture({ python: ['chart'] });
    const runs = await Promise.all([1, 2].map(() => runCommands(['chart-cli'], { approvePackages })));
    expect(runs.map(({ outputs }) => outputs)).toEqual([['chart 1.0'], ['chart 1.0']]);
    expect(readdirSync(join(cwd, '.cache/packages'))).toHaveLength(1);

    writeWheel(wheelDirectory, 'chart', '2.0');
    expect((await runCommands([])).result.reused).toBe(1);
    rmSync(join(cwd, '.cache'), { recursive: true });
    expect(await runCommands([], { offline: true })).toMatchObject({
      outcome: 'pass',
      outputs: ['chart 1.0'],
    });
    expect((await runCommands(['chart-cli'], { approvePackages })).outputs).toEqual(['chart 2.0']);
  },
  TIMEOUT_MS,
);

test.each(['source', 'wrapper'])(
  'does not build the source distribution that %s needs',
  async (name) => {
    const { cwd, runCommands, wheelDirectory, markerPath } = await createFixture({ python: [name] });
    const archive = writeArchive(join(wheelDirectory, 'source-1.0.tar.gz'), 'source-1.0', {
      'pyproject.toml': '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
      'backend.py': `open("${markerPath}", "w")`,
    });
    writeWheel(wheelDirectory, 'wrapper', '1.0', `source @ file://${archive}`);
    expect((await runCommands([], { approvePackages })).outcome).toMatch(
      /^unmeasured: cannot install.*(No matching|only wheels)/,
    );
    expect(existsSync(markerPath)).toBe(false);
    expect(readdirSync(join(cwd, '.cache/packages'))).toEqual([]);
  },
  TIMEOUT_MS,
);

test(
  'reports an unknown npm package without the log prefixes of npm',
  async () => {
    const { runCommands } = await createFixture({ npm: ['absent'] });
    const { outcome } = await runCommands([], { approvePackages });
    expect(outcome).toMatch(/^unmeasured: cannot install absent \(npm\): .*E404/);
    expect(outcome).not.toMatch(/npm error|tarball/);
  },
  TIMEOUT_MS,
);

test(
  'installs nothing without consent, in the virtual sandbox or in a dry run',
  async () => {
    const { cwd, runCommands, requests } = await createFixture({ npm: ['greeter'] });
    const denyPackages = vi.fn(async () => false);
    for (const options of [{}, { approvePackages: denyPackages }])
      expect((await runCommands([], options)).outcome).toMatch(
        /^unmeasured.*greeter \(npm\).*--install-packages/,
      );
    expect(denyPackages.mock.calls).toEqual([[{ npm: ['greeter'] }]]);
    expect((await runCommands([], { sandbox: 'virtual', approvePackages })).outcome).toMatch(
      /^unmeasured.*bubblewrap/,
    );
    const { stdout } = await runCli(cwd, ['eval', '-m', 'ollama/m', '--dry-run', '--install-packages']);
    expect(stdout).toContain('greeter (npm)');
    expect(requests).toEqual([]);
  },
  TIMEOUT_MS,
);

test(
  'the CLI installs with --install-packages, and not with --yes',
  async () => {
    const http = { 'https://api.example.test/a': {} };
    const testCase = { http, expect: [{ command: 'greeter && curl -f https://api.example.test/a' }] };
    const { cwd } = await createFixture({ npm: ['greeter'] }, testCase);
    const choices = [{ message: { role: 'assistant', content: 'Done' }, finish_reason: 'stop' }];
    const { url } = await startHttpServer(() => ({ json: { choices, data: [{ id: 'm' }] } }));
    const args = ['eval', '-m', 'oai/m', '--protocol', 'native', '--sandbox', 'none', '--json'];
    const runWithFlag = async (flag) => {
      const { stdout, stderr } = await runCli(cwd, [...args, flag], { env: { OPENAI_COMPAT_BASE_URL: url } });
      expect(stdout, stderr).not.toBe('');
      return JSON.parse(stdout).results[0];
    };
    expect(await runWithFlag('--yes')).toMatchObject({ unmeasured: 1 });
    expect(await runWithFlag('--install-packages')).toMatchObject({ follows: { rate: 1 } });
  },
  TIMEOUT_MS,
);

test.each([
  ['python', ['requests', 'PyYAML>=6,<7', 'httpx[http2] == 1.*', 'ruamel.yaml~=0.18'], true],
  ['npm', ['docx', '@a/b@^1.2', 'chart.js@latest', 'a@>=1 <3'], true],
  [
    'python',
    ['-r a', '--pre', './a', 'a/b', 'a @ file:///a', 'a.whl', 'a.tar.gz[x]', 'a==1.zip', 'a\n-e .', 'a;b'],
    false,
  ],
  [
    'npm',
    ['-g', 'a/b', '.', 'a@..', 'a@file:b', 'a@npm:b', 'a@b/c', 'git+ssh://a', 'a.tgz', 'a@1.tgz', 'a@~/b'],
    false,
  ],
])('validates the %s specifiers %j', (ecosystem, specifiers, expected) => {
  expect(specifiers.filter((text) => isRegistrySpecifier(ecosystem, text) !== expected)).toEqual([]);
});
