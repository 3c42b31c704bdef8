import { expect, test } from 'vitest';
import { createCallReply, startDefaultModel, writeChatProject } from '../chat/support.ts';
import { formatSkillFile } from '../support/cli.ts';
import { describeResult } from '../support/outcome.ts';
import { callBash, createScriptedModel, createTextReply, runEval, writeProject } from '../support/project.ts';

const RESET = 'Shell cwd was reset to /workspace';
const EXCHANGES = [
  [`cd "web/it's a"`, '(no output)'],
  ['pwd; (cd ..); echo a | cd ..', "/workspace/web/it's a"],
  ['cd .. && false', '(no output)\nExit code 1'],
  ['pwd; sh /workspace/tool.sh', '/workspace/web\nunset'],
  ['cd /skills/ship', `(no output)\n${RESET}`],
  ['pwd; mkdir old; cd old; rmdir ../old', `/workspace\n${RESET}`],
  ['pwd', '/workspace'],
];

test.each(['virtual', 'none', ...(process.env.SKILLGAUGE_TEST_BWRAP ? ['system'] : [])])(
  'Bash keeps a working directory inside the workspace, in the sandbox "%s"',
  async (sandbox) => {
    const files = { "web/it's a/a.txt": '', 'tool.sh': 'printenv CLAUDE_SKILL_DIR || echo unset' };
    const checks = [{ ran: 'printenv', not_ran: 'printf' }, { command: 'test -d web' }];
    const cwd = writeProject({ follow: [{ prompt: 'Go', files, expect: checks }] });
    const model = createScriptedModel([
      ...EXCHANGES.map(([command]) => callBash(command)),
      createTextReply('Done'),
    ]);
    const { result } = await runEval(cwd, model, { sandbox });
    const texts = model.requests
      .at(-1)
      .messages.flatMap(({ results = [] }) => results.map(({ text }) => text));
    expect(texts.slice(1)).toEqual(EXCHANGES.map(([, output]) => output));
    expect(describeResult(result)).toBe('pass');
  },
);

test('chat keeps the directory across a question, which the next message answers', async () => {
  const { runRepl } = writeChatProject({
    '.claude/skills/ship/SKILL.md': formatSkillFile('ship', 'Confirm with AskUserQuestion.'),
    'web/a.txt': '',
  });
  const model = await startDefaultModel(
    createCallReply('Bash', { command: 'cd web' }),
    createCallReply('AskUserQuestion', { questions: [{ question: 'Ship?', options: [{ label: 'Now' }] }] }),
    createCallReply('Bash', { command: 'ls' }),
  );
  const { stdout } = await runRepl(['go', 'Now'], model.env);
  expect(stdout).toContain('Ship?\n1. Now');
  expect(model.getRequests()[2].messages.at(-1)).toEqual({ role: 'user', content: 'Now' });
  expect(model.getToolResults().at(-1)).toBe('a.txt');
});
