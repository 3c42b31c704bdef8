import { expect, onTestFinished, test } from 'vitest';
import { openChat } from '../../src/api/chat.ts';
import { convertSkill } from '../../src/authoring/export/convert.ts';
import { findMissingDependency } from '../../src/eval/trial/dependencies.ts';
import { renderSkillBody } from '../../src/runtime/skills/prompt.ts';
import { parseSkill } from '../../src/runtime/skills/skill.ts';
import { listUnsupportedFeatures } from '../../src/runtime/skills/unsupported.ts';
import { createCallReply, startDefaultModel, writeChatProject } from '../chat/support.ts';
import { describeBackends } from '../sandbox/backends.ts';
import { describeResult } from '../support/outcome.ts';
import {
  callBash,
  createCall,
  createScriptedModel,
  createTestHost,
  createTextReply,
  runEval,
  writeProject,
} from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

const formatSource = (body, fields = '') => `---\nname: ship\ndescription: Ships\n${fields}---\n${body}\n`;
const createSkill = (body, fields = '') =>
  parseSkill(formatSource(body, fields), { file: '/ship/SKILL.md', dir: '/ship', scope: 'path' }).skill;

test.each([
  ['Run `pdftk in.pdf burst`.', callBash('pdftk in.pdf burst'), /^unmeasured.*no pdftk/],
  ['Then frobnicate the file.', callBash('frobnicate a'), /^fail/],
  ['Use the Task tool.', createCall('Task', {}), /^unmeasured.*Task/],
  ['Call `mcp__chat__send`.', createCall('mcp__chat__send', {}), /^unmeasured.*mcp__chat__send/],
  ['Task: ship it.', createCall('Task', {}), /^fail/],
  [
    `Run \`bash \${CLAUDE_PLUGIN_ROOT}/a.sh\`.`,
    callBash('bash $CLAUDE_PLUGIN_ROOT/a.sh'),
    /^unmeasured.*PLUGIN_ROOT/,
  ],
  [
    'Run `bash $CLAUDE_SKILL_DIR/a.sh`.',
    callBash('cat $CLAUDE_SKILL_DIR/SKILL.md'),
    /^unmeasured.*SKILL_DIR/,
  ],
  ['Read the skill.', callBash('cat $CLAUDE_SKILL_DIR/SKILL.md'), /^fail/],
])('attributes a failed call under the body %j', async (body, call, expected) => {
  const cwd = writeProject(
    { follow: [{ prompt: 'Go', expect: [{ reply_contains: 'Done' }] }] },
    { 'skills/ship/SKILL.md': formatSource(body) },
  );
  const { result } = await runEval(cwd, createScriptedModel([call, createTextReply('No.')]));
  expect(describeResult(result)).toMatch(expected);
});

test.each([
  ['import os, fancychart', 'python3 a.py', "No module named 'fancychart'", 'Python package fancychart'],
  ["require('@a/b/c')", 'node a.js', "Cannot find module '@a/b/c'", 'npm package @a/b'],
  ['import fancychart', 'python3 b.py', "No module named 'fancy'", undefined],
  ['import helper', 'python3 b.py', "No module named 'helper'", undefined],
  ['GET https://api.example.test/a', 'curl -s https://api.example.test/b | jq .', '', 'api.example.test'],
  [
    'get("https://api.example.test")',
    'python3 /skills/ship/helper.py',
    'Name or service not known',
    'no network',
  ],
  [
    'GET https://api.example.test/a',
    'curl https://other.test',
    'Could not resolve host: other.test',
    undefined,
  ],
  ['GET https://api.example.test/a', 'wget https://api.example.test/a', 'stub output', undefined],
])('finds the dependency of %j that %j lacks', (text, command, output, expected) => {
  const skill = {
    getFiles: () => [{ path: 'helper.py', bytes: Buffer.from(text), mode: 0o644 }],
    stubNames: ['wget'],
  };
  const reason = findMissingDependency([{ command, output, failed: output !== '' }], skill, false);
  expect(reason).toEqual(expected && expect.stringContaining(expected));
});

test.each([
  ['$ARGUMENTS[0] to $1, $2, \\$1', '', '"old shed" attic', 'old shed to attic, $2, $1'],
  ['$0|$1|$2|$3', 'argument-hint: a\n', "don't #1 a&b '$0 {skill_dir}'", "don't|#1|a&b|$0 {skill_dir}"],
  ["awk '{print $1}' \\$1", '', 'a b', "awk '{print $1}' \\$1"],
])('substitutes the arguments in %j', (body, fields, args, expected) => {
  expect(renderSkillBody(createSkill(body, fields), '/skills/ship', args)).toBe(expected);
});

test.each([
  ['codex', "Move <argument 1 of the user's request> to <argument 2 of the user's request>."],
  ['claude-code', 'Move $ARGUMENTS[0] to $1.'],
] as const)('exports indexed arguments for %s', (agent, expected) => {
  expect(convertSkill(createSkill('Move $ARGUMENTS[0] to $1.'), agent).source).toContain(expected);
});

test.each([
  ['Today: !`date`\nUse the Task tool.\nUse `Task` again.', 'hooks:\n  Stop: []\ncontext: fork\n', [4, 6, 9]],
  ['Task: say `hi!` and `bye`.', 'allowed-tools: WebFetch\n', []],
])('lists the lines of unsupported features in %j', (body, fields, expected) => {
  expect(listUnsupportedFeatures(createSkill(body, fields)).map(({ line }) => line)).toEqual(expected);
});

describeBackends(['virtual', 'bubblewrap'], (backend) => {
  test.each([
    ['Today: !`echo tuesday`. Say `hi!` or `bye`.', 'Go', 'Today: tuesday. Say `hi!` or `bye`.'],
    ['```!\ncat a.txt\necho {skill_dir}\n```\n$ARGUMENTS', '!`echo a`', '$0/skills/ship\n!`echo a`'],
    [`!\`echo $ARGUMENTS "<$0>" '<$1>'\``, "it's $(pwd);", "it's $(pwd); <it's> <$(pwd);>"],
  ])('runs the inline commands in %j', async (body, prompt, expected) => {
    const cwd = writeProject(
      { follow: [{ prompt, files: { 'a.txt': '$0' }, expect: [{ not_ran: 'echo' }] }] },
      { 'skills/ship/SKILL.md': formatSource(body) },
    );
    const model = createScriptedModel([createTextReply('Done')]);
    const { result } = await runEval(cwd, model, { sandbox: backend === 'virtual' ? backend : 'system' });
    expect(model.requests[0].messages[2].results[0].text).toBe(expected);
    expect(describeResult(result)).toMatch(/^pass/);
  });
});

test.each(['Status: !`echo a > a.txt`', 'Run !`touch a.txt`'])(
  '%j is not attributed to the model',
  async (step) => {
    const cwd = writeProject(
      { follow: [{ prompt: 'Go', expect: [{ steps: '1-2' }] }] },
      { 'skills/ship/SKILL.md': formatSource(`1. ${step}\n2. Run \`cat a.txt\`.`) },
    );
    const { result, run } = await runEval(
      cwd,
      createScriptedModel([callBash('cat a.txt'), createTextReply('Done')]),
    );
    expect(describeResult(result)).not.toMatch(/^fail/);
    expect(run.trials.flatMap(({ wrote }) => wrote)).toEqual([]);
  },
);

test.each([
  ['scripts/heat.sh', '/skills/ship/.plugin/scripts/heat.sh'],
  ['skills/ship/scripts/push.sh', '/skills/ship/scripts/push.sh'],
])('resolves %s from the plugin root, and hides suites and credentials', async (path, guestPath) => {
  const cwd = writeProject(
    { follow: [{ prompt: 'Go', expect: [{ steps: 1 }] }] },
    {
      '.claude-plugin/plugin.json': '{}',
      '.env': 'KEY=1',
      'scripts/heat.sh': 'echo ok',
      'skills/ship/SKILL.md': formatSource(`1. Run \`bash \${CLAUDE_PLUGIN_ROOT}/${path}\`.`),
    },
  );
  const model = createScriptedModel([
    callBash(`bash ${guestPath}`),
    callBash('find /skills/ship/.plugin -type f | sort'),
    createTextReply('Done'),
  ]);
  const host = { ...createTestHost(cwd, {}), home: createTempDirectory({}) };
  expect(describeResult((await runEval(cwd, model, { host })).result)).toMatch(/^pass/);
  const texts = model.requests.at(-1).messages.flatMap(({ results = [] }) => results.map(({ text }) => text));
  expect(texts).toEqual([
    `1. Run \`bash ${guestPath}\`.`,
    expect.stringMatching(/ok$/),
    '/skills/ship/.plugin/.claude-plugin/plugin.json\n/skills/ship/.plugin/scripts/heat.sh',
  ]);
});

describeBackends(['virtual', 'bubblewrap'], (backend) => {
  test('in chat, an inline command reads the plugin root, and needs approval to write', async () => {
    const body = `!\`cat \${CLAUDE_PLUGIN_ROOT}/a.txt\` !\`touch b.txt\``;
    const { createHost } = writeChatProject(
      {},
      {
        '.claude/skills/kit/.claude-plugin/plugin.json': '{}',
        '.claude/skills/kit/a.txt': 'plugin file',
        '.claude/skills/kit/skills/ship/SKILL.md': formatSource(body),
      },
    );
    const model = await startDefaultModel(createCallReply('Skill', { name: 'ship' }));
    const chat = await openChat({
      host: createHost(model.env),
      model: 'oai/own',
      sandbox: backend === 'virtual' ? backend : 'system',
      approvals: { grantedAccess: new Set(), ask: async () => false },
    });
    onTestFinished(chat.close);
    await chat.send('go', { onEvent: () => undefined });
    expect(model.getToolResults()[0]).toMatch(/^plugin file .*did not allow/s);
  });
});
