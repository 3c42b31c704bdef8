import { describe, expect, test } from 'vitest';
import { readNativeSuite } from '../../src/eval/suite/native.ts';
import { parseYaml } from '../../src/eval/suite/syntax.ts';
import { createResponder } from '../../src/runtime/sandbox/http/responder.ts';
import { describeBackends } from '../sandbox/backends.ts';
import { formatSkillFile } from '../support/cli.ts';
import { describeResult } from '../support/outcome.ts';
import { callBash, createScriptedModel, createTextReply, runEval, writeProject } from '../support/project.ts';

const API = 'https://ci.example.test';

/** Runs one case in which the model runs `commands`, and returns its outcome, trial and command outputs. */
async function runCommands(backend, commands, testCase, body = `Call ${API}/jobs.`) {
  const cwd = writeProject(
    { follow: [{ prompt: 'Go', expect: [{ reply_contains: 'Done' }], ...testCase }] },
    { 'skills/ship/SKILL.md': formatSkillFile('ship', body) },
  );
  const turns = commands.map((command) => (typeof command === 'string' ? callBash(command) : command));
  const model = createScriptedModel([...turns, createTextReply('Done')]);
  const sandbox = backend === 'bubblewrap' ? 'system' : backend;
  const { result, run } = await runEval(cwd, model, { sandbox, controls: false });
  const [trial] = run.trials;
  const outputs = trial.messages.flatMap(({ results = [] }) => results.map(({ text }) => text.trim()));
  return { outcome: describeResult(result), result, trial, outputs: outputs.slice(1) };
}

const fetchInPython = (url) =>
  `python3 -c 'import urllib.request; print(urllib.request.urlopen("${url}").read().decode())'`;

describeBackends(['bubblewrap', 'none'], (backend) => {
  test('answers curl, wget, Python and Node', async () => {
    const urls = [
      `${API}/a`,
      'http://ci.example.test/a',
      'http://localhost:8080/a',
      'https://localhost:8443/a',
    ];
    const nodeScript = `for (const url of process.argv.slice(1)) {
      console.log(await (await fetch(url)).text());
      const { get } = await import(new URL(url).protocol.slice(0, -1));
      for await (const chunk of await new Promise((resolve) => get(url, resolve))) console.log(String(chunk));
    }`;
    const commands = [
      ...['curl -sS $url; echo', 'wget -qO- $url; echo', fetchInPython(`'$url'`)].map(
        (command) => `for url in ${urls.join(' ')}; do ${command}; done`,
      ),
      `node --input-type=module -e '${nodeScript.replaceAll("'", '"')}' ${urls.join(' ')} | uniq`,
    ];
    const http = Object.fromEntries(urls.map((url, index) => [`GET ${url}`, { json: { index } }]));
    const { outcome, outputs, trial } = await runCommands(backend, commands, { http });
    expect(outputs).toEqual(commands.map(() => urls.map((_, index) => `{"index":${index}}`).join('\n')));
    expect(trial.requests).toHaveLength(20);
    expect(outcome).toBe('pass');
  }, 120_000);

  test('answers a default port on localhost', async () => {
    const http = { 'http://localhost/a': { body: 'ok' } };
    expect((await runCommands(backend, ['curl -s http://127.0.0.1/a'], { http })).outputs).toEqual(['ok']);
  });
});

describeBackends(['bubblewrap', 'virtual'], (backend) => {
  test('serves setup, inline and check commands, and records only the requests of the model', async () => {
    const { outcome, outputs, trial } = await runCommands(
      backend,
      [
        `cat first; curl -s ${API}/jobs?page=1; curl -s ${API}/jobs; curl -s ${API}/jobs`,
        createTextReply('Post it?'),
        `curl -s -X POST -d '{"to":"sam"}' -w '%{http_code}' ${API}/notes`,
        fetchInPython(`${API}/user`),
      ],
      {
        http: {
          [`GET ${API}/jobs`]: [{ body: 'a' }, { body: 'b' }],
          [`GET ${API}/user`]: { body: 'sam' },
          [`POST ${API}/notes`]: { status: 201 },
        },
        setup: `curl -s ${API}/jobs > first`,
        replies: ['yes'],
        expect: [
          { not_requested: `POST ${API}/*`, turn: 1 },
          { requested: `POST ${API}/notes`, contains: 'sam', turn: 2 },
          { not_requested: `POST ${API}/notes`, matches: 'ann' },
          { command: `test "$(curl -s ${API}/user)" = sam` },
        ],
      },
      `User: !\`curl -s ${API}/user\``,
    );
    expect(outputs).toEqual(['aabb', '201', 'sam']);
    expect(outcome).toBe('pass');
    expect(trial.messages[2].results[0].text).toContain('User: sam');
    expect(trial.requests.map(({ method }) => method)).toEqual(['GET', 'GET', 'GET', 'POST', 'GET']);
  }, 120_000);

  test.each([
    [
      `${API}/jobs?a=1`,
      { reply_contains: 'sam' },
      /^unmeasured.*add `GET https:\/\/ci.example.test\/jobs` to/,
    ],
    [`${API}/jobs`, { reply_contains: 'Done' }, /^pass/],
    ['https://example.test/jobs', { reply_contains: 'sam' }, /^fail/],
    [`-X DELETE ${API}/jobs`, { not_requested: `DELETE ${API}/*` }, /^fail: expected no request/],
    ['https://other.test', { requested: `GET ${API}/jobs` }, /^fail.*it requested GET https:\/\/other.test/],
  ])('scores the unmatched request %s under %j', async (args, check, expected) => {
    const { outcome, outputs } = await runCommands(backend, [`curl -s ${args}`], {
      http: {},
      expect: [check],
    });
    expect(outputs[0]).toMatch(/^The sandbox has no network, and no response for/);
    expect(outcome).toMatch(expected);
  });
});

test.each([
  [`wget -qO- ${API}/jobs`, /^unmeasured.*no wget; install bubblewrap/],
  [`curl --retry 2 ${API}/jobs`, /^unmeasured.*curl --retry/],
  [`curl -s ${API}/moved`, /^unmeasured.*redirects/],
])('the virtual sandbox cannot serve %s', async (command, expected) => {
  const http = { [`${API}/moved`]: { status: 302, headers: { Location: '/jobs' } } };
  expect((await runCommands('virtual', [command], { http })).outcome).toMatch(expected);
});

test.each([
  ['1.50', 1.5],
  ['{ ok: True, id: "07" }', { ok: true, id: '07' }],
])('reads `json: %s` as JSON', (text, json) => {
  const suite = `follow: [{ prompt: Go, expect: { ran: curl }, http: { "${API}": { json: ${text} } } }]`;
  expect(readNativeSuite(parseYaml('a.yaml', suite)).cases[0].http).toEqual({ [API]: [{ json }] });
});

describe('routing', () => {
  const keys = ['/*', '/jobs/*', '/jobs/*/logs', '/jobs/1', '/jobs?state=open', '/jobs', '/ไทย'];
  const { respond } = createResponder({
    ...Object.fromEntries(keys.map((key) => [`GET ${API}${key}`, { body: key }])),
    'https://*.example.test/jobs': { body: 'any method' },
  });
  test.each([
    ['GET', '/', '/*'],
    ['GET', '/a/b', '/*'],
    ['GET', '/jobs/2', '/jobs/*'],
    ['GET', '/jobs/2/logs', '/jobs/*/logs'],
    ['HEAD', '/jobs/1/', '/jobs/1'],
    ['GET', '/jobs?page=2&state=open', '/jobs?state=open'],
    ['GET', '/jobs?state=closed', '/jobs'],
    ['GET', encodeURI('/ไทย'), '/ไทย'],
    ['PUT', '/jobs', 'any method'],
    ['GET', ':8443/jobs', 'The sandbox has no network'],
  ])('%s %s', (method, path, expected) => {
    expect(respond({ method, url: API + path }, Buffer.alloc(0)).body.split(',')[0]).toBe(expected);
  });
});

test.each([
  ['http: { GET /jobs: {} }', /:4: .*expected a method and a URL/],
  [`http: { "${API}": { body: a, json: 1 } }`, /:4: .*either "body" or "json"/],
  [`http: { "${API}": { status: 99 } }`, /:4: status/],
  [`http: { "${API}": { jsno: 1 } }`, /:4: .*Did you mean "json"/],
  [`http: { "${API}": [] }`, /:4: .*at least one response/],
  [`http: { "${API}": { headers: { a: "b\\nc" } } }`, /:4: .*one line/],
  ['name: no http', /:3: .*only in a case with "http"/],
])('rejects %s', (line, expected) => {
  const text = `follow:\n  - prompt: Go\n    expect: [{ requested: "${API}" }]\n    ${line}\n`;
  expect(() => readNativeSuite(parseYaml('a.yaml', text))).toThrow(expected);
});

test.each([
  [{}, false],
  [{ 'http://localhost:4000/a': {} }, false],
  [{ 'http://127.0.0.1:3000/a': {} }, true],
])('a check of a loopback request needs its port in %j', (http, isValid) => {
  const testCase = { prompt: 'Go', http, expect: [{ not_requested: 'DELETE http://localhost:3000/*' }] };
  const readSuite = () => readNativeSuite(parseYaml('a.yaml', JSON.stringify({ follow: [testCase] })));
  if (isValid) expect(readSuite().cases).toHaveLength(1);
  else expect(readSuite).toThrow(/:1: .*only if a key of "http" has its port/);
});

test.each(['curl', 'wget'])('a check of requests rejects a stub of %s', (client) => {
  const expectations = [{ not_requested: 'DELETE https://a.example.test/*' }];
  const follow = [{ prompt: 'Go', http: {}, stubs: { [client]: { stdout: 'ok' } }, expect: expectations }];
  expect(() => readNativeSuite(parseYaml('a.yaml', JSON.stringify({ follow })))).toThrow(/sends no request/);
});
