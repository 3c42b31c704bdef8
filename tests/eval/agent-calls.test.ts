import { expect, test } from 'vitest';
import { createCommandMatcher } from '../../src/eval/trial/runners/agent/commands.ts';
import { getAgentModelName } from '../../src/eval/trial/runners/agent/setup.ts';
import { createCallTranslator } from '../../src/runtime/agents/calls.ts';
import { AGENTS } from '../../src/runtime/agents/registry.ts';
import { containsSkillBody } from '../../src/runtime/agents/skill-body.ts';

const PATCH =
  '*** Begin Patch\n*** Add File: a.txt\n+one\n*** Update File: b.txt\n@@\n same\n-old\n+new\n*** End Patch';
const PATCH_CALLS = [
  ['Write', { path: 'a.txt', content: 'one\n' }],
  ['Edit', { path: 'b.txt', old_string: 'same\nold', new_string: 'same\nnew' }],
];

test.for([
  ['pi', 'read', { path: '~/.pi/agent/skills/ship/SKILL.md' }, [['Read', { path: '/skills/ship/SKILL.md' }]]],
  [
    'pi',
    'edit',
    {
      path: 'a',
      edits: [
        { oldText: '1', newText: '2' },
        { oldText: '3', newText: '4' },
      ],
    },
    [
      ['Edit', { path: 'a', old_string: '1', new_string: '2' }],
      ['Edit', { path: 'a', old_string: '3', new_string: '4' }],
    ],
  ],
  ['pi', 'constructor', { skill: 'a' }, [['constructor', { skill: 'a' }]]],
  ['opencode', 'grep', { pattern: 'a', include: '*.md' }, [['Grep', { pattern: 'a', glob: '*.md' }]]],
  ['opencode', 'apply_patch', { patchText: PATCH }, PATCH_CALLS],
  ['opencode', 'team-chat_send', { input: 'a' }, [['mcp__team-chat__send', { input: 'a' }]]],
  ['claude-code', 'Skill', { skill: 'ship' }, [['Skill', { name: 'ship' }]]],
  ['claude-code', 'Skill', { skill: '/ship' }, [['Skill', { name: 'ship' }]]],
  ['claude-code', 'Agent', { prompt: 'a' }, [['Agent', { prompt: 'a' }]]],
  ['codex', 'apply_patch', { input: PATCH }, PATCH_CALLS],
  ['codex', 'exec', { input: `await tools.apply_patch(${JSON.stringify(PATCH)})` }, PATCH_CALLS],
  ['codex', 'exec_command', { cmd: 'echo apply_patch' }, [['Bash', { command: 'echo apply_patch' }]]],
  ['codex', 'mcp__team_chat__send', {}, [['mcp__team-chat__send', {}]]],
  ['gemini-cli', 'list_directory', { dir_path: 'src' }, [['Ls', { path: 'src' }]]],
])('%s: translates %s %j', ([agent, name, input, expected]) => {
  const { translateCall } = createCallTranslator(AGENTS[agent], [{ server: 'team-chat', name: 'send' }]);
  expect(translateCall({ id: 'a', name, input }).map((call) => [call.name, call.input])).toEqual(expected);
});

test.for([
  [
    ['ls', 'ls -l'],
    ['ls -l', 'ls'],
    ['ls', 'ls -l'],
  ],
  [
    ['echo "a\'b" | cat', 'rejected'],
    [`'echo "a'"'"'b"' < /dev/null | cat`],
    [`'echo "a'"'"'b"' < /dev/null | cat`, undefined],
  ],
  [['', 'dir 2>nul'], ['dir 2>/dev/null'], [undefined, 'dir 2>/dev/null']],
])('the commands %j are matched with their shells', ([commands, scripts, expected]) => {
  const matcher = createCommandMatcher(() => scripts.map((script) => ({ script })), String);
  expect(matcher.claimShells(commands).map((shell) => shell?.script)).toEqual(expected);
});

test('a command that outlives its result keeps its later invocations', () => {
  const executed = [{ argv: ['sleep', '20'], cwd: '/' }];
  const matcher = createCommandMatcher(() => [], String);
  const effect = matcher.createEffect([{ read: () => ({ executed, missing: [] }) }], '', 0);
  executed.push({ argv: ['deploy'], cwd: '/' });
  matcher.refreshEffects();
  expect(effect.executed.map(({ argv }) => argv[0])).toEqual(['sleep', 'deploy']);
});

test.for([
  ['Greet $ARGUMENTS warmly.', 'Greet Ann warmly.', true],
  ['Branch: !`git branch --show-current`\nPush it.', 'Branch: main\nPush it.', true],
  ['Ships the site\nRun the build script.', 'Ships the site', false],
  ['First, lint.\nThen run every test in the project.', 'First, lint.', false],
])('the body %j is in %j: %s', ([body, text, expected]) => {
  const skill = { body, description: 'Ships the site', whenToUse: '' };
  expect(containsSkillBody({ messages: [{ role: 'user', text }] }, skill, 'Go')).toBe(expected);
});

test.for([
  ['sonnet', /^claude-sonnet-[\d-]+$/],
  ['ollama/gemma3:12b', /^gemma3-12b$/],
  ['openrouter/openai/gpt-5.5', /^gpt-5\.5$/],
  ['oai/--flag', /^flag$/],
])('an agent is told a plain name for %s', ([id, expected]) => {
  expect(getAgentModelName(id)).toMatch(expected);
});
