import { describe, expect, test } from 'vitest';
import { scoreRun } from '../../src/eval/score/score.ts';
import {
  callBash,
  createCall,
  createScriptedModel,
  createTextReply,
  runEval,
  writeProject,
} from '../support/project.ts';

const TONE = 'Write short sentences.\nNever apologize twice.\nSign with the team name.\n';
const TONE_PATH = '/skills/ship/references/tone.md';

async function runCase(fields, turns = [], options = {}, files = {}) {
  const cwd = writeProject(
    { follow: [{ prompt: 'Go', expect: { max_steps: 20 }, ...fields }] },
    { 'skills/ship/references/tone.md': TONE, ...files },
  );
  const { run } = await runEval(cwd, createScriptedModel(turns), options);
  const score = scoreRun(run)
    .flatMap(({ cases }) => cases.flatMap(({ trials }) => trials))
    .find(({ trial }) => trial.messages[0].text === 'Go');
  const outputs = score.trial.messages
    .flatMap(({ results = [] }) => results)
    .flatMap(({ name, text }) => (name === 'Bash' ? text.trim() : []));
  return { ...score, outputs };
}

describe('turn', () => {
  const fields = {
    files: { 'a.txt': 'a' },
    replies: ['yes'],
    expect: [
      { not_ran: 'rm', not_called: 'Bash', reply_contains: '?', turn: 1 },
      { ran: 'rm a.txt', reply_contains: 'Done', turn: 2 },
    ],
  };
  const [question, removal, done] = [
    createTextReply('Delete?'),
    callBash('rm a.txt'),
    createTextReply('Done'),
  ];

  test.each([
    ['pass', [question, removal, done]],
    ['fail', [removal, question, done]],
  ])('limits checks to one turn: %s', async (status, turns) => {
    expect((await runCase(fields, turns)).status).toBe(status);
  });
});

test.each([
  ['references/tone.md', createCall('Read', { path: TONE_PATH }), 'pass'],
  ['references/tone.md', callBash('cd /skills/ship && cat -n references/*'), 'pass'],
  ['references/tone.md', callBash(`cat ${TONE_PATH} > /dev/null`), 'fail'],
  ['references/tone.md', createCall('Read', { path: TONE_PATH, limit: 1 }), 'fail'],
  ['data.json', callBash('jq . data.json'), 'pass'],
  ['data.json', callBash('wc -l data.json'), 'fail'],
  ['absent.txt', callBash('ls'), 'unmeasured'],
])('read: %s after %j is %s', async (read, call, status) => {
  const fields = { files: { 'data.json': '{"owner":"sam","id":812}' }, expect: { read } };
  expect((await runCase(fields, [call])).status).toBe(status);
});

describe.each(['virtual', 'none', undefined])('sandbox %s', (sandbox) => {
  test('stubs answer by leading arguments and by call', async () => {
    const stubs = {
      'basename "a b"': { stdout: "it's $(id)" },
      gh: { stdout: 'other' },
      'gh run rerun': [{ exit: 3 }, { stdout: 'queued' }],
    };
    const commands = [
      'basename "a b"; basename /x/real',
      'gh run rerun 1; echo $?',
      'gh run rerun; gh run rerun; gh run',
    ];
    const fields = { stubs, setup: 'gh run rerun || true', expect: { not_wrote: '**' } };
    expect(await runCase(fields, commands.map(callBash), { sandbox })).toMatchObject({
      status: 'pass',
      outputs: ["it's $(id)\nreal", '3', 'queued\nqueued\nother'],
    });
  });

  test.each([
    ['bash', 'job.sh', 'echo "real $1"'],
    ['python3', 'job.py', 'import sys\nif __name__ == "__main__": print("real", sys.argv[1])'],
    ...(sandbox === 'none' ? [['node', 'job.mjs', 'console.log("real", process.argv[2])']] : []),
  ])('a stubbed %s script runs for other arguments', async (interpreter, name, source) => {
    const stubs = { [`scripts/${name} push`]: [{ stdout: 'one' }, { stdout: 'two' }] };
    const calls = ['push', 'list', 'push'].map((arg) =>
      callBash(`${interpreter} /skills/ship/scripts/${name} ${arg}`),
    );
    const score = await runCase({ stubs }, calls, { sandbox }, { [`skills/ship/scripts/${name}`]: source });
    expect(score).toMatchObject({ status: 'pass', outputs: ['one', 'real list', 'two'] });
  });

  test('env reaches setup, the model and check commands as text', async () => {
    const fields = {
      env: { PROJECT: '$(id) "x"', PORT: 80 },
      setup: 'echo "$PORT" > port',
      expect: { command: 'test "$(cat port)" = "$PORT"' },
    };
    const score = await runCase(fields, [callBash('echo "$PROJECT"; cat port')], { sandbox });
    expect(score).toMatchObject({ status: 'pass', outputs: ['$(id) "x"\n80'] });
  });
});

test('a call that no stub answers is unmeasured if the virtual sandbox lacks the program', async () => {
  const score = await runCase({ stubs: { 'git push': {} } }, [callBash('git status')]);
  expect(score).toMatchObject({ status: 'unmeasured', reason: expect.stringContaining('has no git') });
});

test.each([
  [{ expect: { file: 'a', turn: 1 } }, '"turn" applies only to'],
  [{ expect: { ran: 'ls', turn: 2 } }, 'There is no turn 2'],
  [{ expect: { read: 'references/tones.md' } }, 'names no file'],
  [{ expect: { read: 'references/*.md' } }, 'not a glob'],
  [{ stubs: { 'cd app': {} } }, 'shell built-in'],
  [{ stubs: { 'git push *': {} } }, 'literal leading arguments'],
  [{ stubs: { 'git add && git push': {} } }, 'literal leading arguments'],
  [{ stubs: { 'git push': {}, 'git  push': {} } }, 'answers the same calls'],
  [{ stubs: { 'bash scripts/push.sh': {} } }, 'Start it with'],
  [{ stubs: { git: [] } }, 'at least one response'],
  [{ env: { PATH: '/bin' } }, 'reserves'],
  [{ env: { 'A=B': 'x' } }, 'variable name'],
])('rejects %j', async (fields, message) => {
  await expect(runCase(fields)).rejects.toThrow(message);
});
