import { expect, test } from 'vitest';
import { findMissingDependency } from '../../src/eval/trial/dependencies.ts';
import { describeBackends } from '../sandbox/backends.ts';
import { formatSkillFile } from '../support/cli.ts';
import { describeResult } from '../support/outcome.ts';
import { callBash, createScriptedModel, createTextReply, runEval, writeProject } from '../support/project.ts';

const NO_FILE = "[Errno 2] No such file or directory: 'pdftk'";

test.each([
  ['pip install pyyaml', "No module named 'yaml'", 'yaml; list it under `packages.python`'],
  ['Resize it with Pillow.', "No module named 'PIL'", 'package PIL'],
  ['Needs python-docx.', "No module named 'docx'", 'package docx'],
  ['opencv-python-headless>=4', "No module named 'cv2'", 'package cv2'],
  ['Slack-SDK==3.1', "No module named 'slack_sdk'", 'package slack_sdk'],
  ['{ "sharp": "^1.0.0" }', "Cannot find module 'sharp'", '`packages.npm`'],
  ['Write a YAML file.', "No module named 'yaml'", undefined],
  ['subprocess.run(["pdftk", path])', `Error: ${NO_FILE}`, 'no pdftk'],
  ['TOOL = "pdftk"', `line 1, in _execute_child\nFileNotFoundError: ${NO_FILE}`, 'no pdftk'],
  ["execFileSync('pdftk', [path])", 'Error: spawnSync pdftk ENOENT', 'no pdftk'],
  ['Run `pdftk a.pdf`.', 'Error: spawn pdftk ENOENT', 'no pdftk'],
  ['open("pdftk")', `FileNotFoundError: ${NO_FILE}`, undefined],
  ['Split the PDF.', 'Error: spawn pdftk ENOENT', undefined],
])('under the text %j, attributes %j', (text, output, expected) => {
  const skill = { getFiles: () => [{ path: 'a', bytes: Buffer.from(text), mode: 0o644 }], stubNames: [] };
  const reason = findMissingDependency([{ command: 'run', output, failed: true }], skill, false);
  expect(reason).toEqual(expected && expect.stringContaining(expected));
});

const formatTraceback = (...paths) =>
  `${paths.map((path) => `  File "${path}", line 1, in <module>\n`).join('')}No module named 'absent'`;
const IMPORTLIB_PATH = '/usr/lib/python3.13/importlib/__init__.py';

test.each([
  ['python3 a.py', formatTraceback('/workspace/a.py', '/packages/python/chart/axis.py'), true],
  ['python3 a.py', formatTraceback('/v/lib/python3.13/site-packages/chart/a.py', IMPORTLIB_PATH), true],
  ['node a.js', "Cannot find package 'absent' imported from /node_modules/chart/index.js", true],
  [
    'node a.js',
    "Cannot find module 'absent'\nRequire stack:\n- /node_modules/chart/a.js\n- /workspace/a.js",
    true,
  ],
  ['pytest', formatTraceback('/packages/python/_pytest/main.py', '/workspace/test_a.py'), false],
  ['uvicorn absent:app', formatTraceback('/packages/python/uvicorn/importer.py', IMPORTLIB_PATH), false],
  [
    'node a.js',
    "Cannot find module 'absent'\nRequire stack:\n- /workspace/a.js\n- /node_modules/jest/a.js",
    false,
  ],
])('attributes a failed import of `%s` by its importer: %j', (command, output, isUnmeasured) => {
  const skill = { getFiles: () => [], stubNames: [] };
  const reason = findMissingDependency([{ command, output, failed: true }], skill, false);
  expect(reason).toEqual(isUnmeasured ? expect.stringContaining('package absent') : undefined);
});

describeBackends(['bubblewrap'], () => {
  const SERVER = 'python3 -m http.server 8765 --bind 127.0.0.1';
  const CURL = 'curl -s http://127.0.0.1:8765/';
  const URLLIB = `python3 -c "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/')"`;
  const ENDED_SERVER = /^unmeasured.*a server ends with the command/;

  test.each([
    [[{ command: `${SERVER} &` }, { command: CURL }], ENDED_SERVER],
    [[{ command: SERVER, timeout: 1 }, { command: URLLIB }], ENDED_SERVER],
    [[{ command: CURL }, { command: `${SERVER} &` }], /^fail/],
  ])(
    'attributes a loopback request in %j',
    async (inputs, expected) => {
      const cwd = writeProject(
        { follow: [{ prompt: 'Go', expect: [{ reply_contains: 'Done' }] }] },
        { 'skills/ship/SKILL.md': formatSkillFile('ship', 'Serve the page on 127.0.0.1, at any port.') },
      );
      const turns = inputs.map((input) => ({ calls: [{ name: 'Bash', input }] }));
      const model = createScriptedModel([...turns, createTextReply('No.')]);
      const { result } = await runEval(cwd, model, { sandbox: 'system', controls: false });
      expect(describeResult(result)).toMatch(expected);
    },
    60_000,
  );

  test('attributes silent failures in scripts and expanded commands', async () => {
    const commands = {
      'bash /skills/ship/scripts/get.sh': /^unmeasured.*no network for api.example.test.*`http`/,
      'url=https://api.example.test; curl -s $url/a | cat': /^unmeasured.*no network/,
      'curl -s http://localhost:8123/a': /^unmeasured.*no network for localhost:8123/,
      'python3 /skills/ship/scripts/split.py': /^unmeasured.*no absent-tool/,
      'url=https://other.test; curl -s $url/a': /^fail/,
    };
    const files = {
      'skills/ship/SKILL.md': formatSkillFile('ship', 'The API is also at http://localhost:8123.'),
      'skills/ship/scripts/get.sh': 'API=https://api.example.test\ncurl -s "$API/a" | cat\n',
      'skills/ship/scripts/split.py': 'import os\nos.system("absent-tool a.pdf")\n',
    };
    for (const [command, expected] of Object.entries(commands)) {
      const cwd = writeProject({ follow: [{ prompt: 'Go', expect: [{ reply_contains: 'Done' }] }] }, files);
      const model = createScriptedModel([callBash(command), createTextReply('No.')]);
      const { result } = await runEval(cwd, model, { sandbox: 'system', controls: false });
      expect(describeResult(result), command).toMatch(expected);
    }
  }, 120_000);
});
