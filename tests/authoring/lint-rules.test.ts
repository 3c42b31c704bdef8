import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { repairSkill } from '../../src/authoring/lint/fix.ts';
import { lintSkill } from '../../src/authoring/lint/lint.ts';
import { applyStyleRewrite } from '../../src/authoring/lint/rewrites.ts';
import { STYLE_RULES } from '../../src/authoring/lint/rules.ts';
import { scanSkills } from '../../src/runtime/skills/scan.ts';
import { parseSkill } from '../../src/runtime/skills/skill.ts';
import { formatSkillFile } from '../support/cli.ts';

const parseSource = (source, name = 'demo') =>
  parseSkill(source, { file: `/nowhere/${name}/SKILL.md`, dir: `/nowhere/${name}`, scope: 'path' }).skill;
/** The body starts on line 6. */
const parseBody = (body) => parseSource(formatSkillFile('demo', body, 'Use when asked for a demo'));
const parseFrontmatter = (frontmatter) => parseSource(`---\n${frontmatter}\n---\nSay hello.\n`);
const listFindings = (skill, options) => lintSkill(skill, options).map(({ rule, line }) => `${rule}:${line}`);

test.each([
  ['hedged-instruction', 6, 'Consider running `make`.', 'Run `make`.'],
  ['hedged-instruction', 7, 'Hello.\nThen you might want to\ncheck it.', 'Hello.\nThen check it.'],
  ['hedged-instruction', 6, 'It would be a good idea to commit.', 'Commit.'],
  ['hedged-instruction', 6, 'Run `make` if you like.', 'Run `make`.'],
  ['hedged-instruction', 6, '1. พิจารณารัน `make`', '1. รัน `make`'],
  ['unnumbered-steps', 6, '- Run `make`.\n- Tell the user.', '1. Run `make`.\n2. Tell the user.'],
  [
    'unnumbered-steps',
    6,
    'It ships. First run `a`, then run `b`. Finally tell the user. Be brief.',
    'It ships.\n\n1. Run `a`.\n2. Run `b`.\n3. Tell the user.\n\nBe brief.',
  ],
  ['unnumbered-steps', 6, 'รัน `a` จากนั้นรัน `b` แล้วแจ้งผู้ใช้', '1. รัน `a`\n2. รัน `b`\n3. แจ้งผู้ใช้'],
  [
    'unnumbered-steps',
    6,
    'Run `a`.\n\nThen run this:\n\n```sh\nb\n```',
    '1. Run `a`.\n2. Run this:\n   ```sh\n   b\n   ```',
  ],
  [
    'nested-list',
    7,
    '1. Run `a`:\n   - in the root\n     - as root\n2. Run `b`.',
    '1. Run `a`: in the root. as root.\n2. Run `b`.',
  ],
  [
    'scattered-failure-handling',
    [6, 7],
    '1. Run `a`. If it fails, stop.\n2. Run `b`; if the disk is full, abort.',
    '1. Run `a`.\n2. Run `b`.\n\nIf step 1 fails, stop.\nIn step 2: If the disk is full, abort.',
  ],
  [
    'scattered-failure-handling',
    [6, 7],
    '1. รัน `a` ถ้าล้มเหลวให้หยุด\n2. รัน `b` หากไม่สำเร็จให้แจ้ง',
    '1. รัน `a`\n2. รัน `b`\n\nในขั้นตอนที่ 1 ถ้าล้มเหลวให้หยุด\nในขั้นตอนที่ 2 หากไม่สำเร็จให้แจ้ง',
  ],
])('%s on line %s of %j is found and rewritten', (rule, lines, body, expectedBody) => {
  expect(listFindings(parseBody(body))).toEqual([lines].flat().map((line) => `${rule}:${line}`));
  expect(applyStyleRewrite(rule, parseBody(body))).toBe(parseBody(expectedBody).source);
  expect(listFindings(parseBody(expectedBody))).toEqual([]);
  expect(applyStyleRewrite(rule, parseBody(expectedBody))).toBeUndefined();
});

test.each([
  '```\nConsider running it.\n- a\n  - b\n```',
  '> Consider running it.\n> - a\n>   - b',
  'Never say "Done. Consider running it", or `Maybe run it`.',
  "Consider the cost. Don't try to run it.",
  'ขอบคุณที่พิจารณา ภาษาลำลองใช้กับเพื่อน',
  '## Tips\n\n- Run `a` often.\n- Check the log.',
  '1. Look for changes. Abort if there are any.\n2. Run `make`.\n\nIf any step fails, abort.',
  'Write [title](url), or see [the site](https://example.com/a.md) and [below](#below).',
  '<!-- skillgauge-disable -->\nConsider running it.',
  'Consider running it. <!-- skillgauge-disable-line hedged-instruction -- it is optional -->',
  '<!-- skillgauge-disable-next-line nested-list -->\n- a\n  - b',
])('reports no finding in %j', (body) => {
  expect(listFindings(parseBody(body))).toEqual([]);
});

test('a comment suppresses only its rules and lines, and is ignored in code', () => {
  const body =
    '`<!-- skillgauge-disable -->`\n<!-- skillgauge-disable nested-lists -->\n<!-- skillgauge-disable-next-line -->\nMaybe run it.\n\nMaybe run it.';
  expect(listFindings(parseBody(body))).toEqual(['unknown-rule:7', 'hedged-instruction:11']);
});

test.each([
  ['description: Use when asked', ['no-name:1']],
  ['name: My Demo\ndescription: Use when asked', ['invalid-name:2']],
  ['name: other\ndescription: Use when asked', ['name-mismatch:2']],
  ['name: demo\ndescription: Makes demos', ['no-trigger:3']],
  ['name: demo\ndescription: Makes demos\ndisable-model-invocation: true', []],
  ['name: demo\ndescription: ทำเดโม ใช้เมื่อผู้ใช้ขอ', []],
  [`name: demo\ndescription: Use when ${'a'.repeat(1020)}`, ['description-too-long:3']],
  ['name: demo\ndescription: Use when: asked', ['unquoted-colon:3']],
  ['name: demo\ndescription: Use when asked\nmetadata: { version: 1 }', ['invalid-field:4']],
  ['name: demo\ndescription: Use when asked\nallowed_tools: Bash\nagents: [a]', ['misspelt-field:4']],
])('frontmatter %#', (frontmatter, rules) => {
  expect(listFindings(parseFrontmatter(frontmatter))).toEqual(rules);
});

test('body length is compared with contextTokens', () => {
  const skill = parseBody('word '.repeat(1000));
  const listSeverities = (contextTokens) =>
    lintSkill(skill, { contextTokens }).map(({ severity }) => severity);
  expect([undefined, 2048, 1024].map(listSeverities)).toEqual([[], ['warning'], ['error']]);
});

test('reports a sibling with a similar description', () => {
  const [a, ...siblings] = [
    ['a', 'Use when asked to deploy the web site to the staging server'],
    ['b', 'Use when asked to deploy a web site to staging servers'],
    ['c', 'Use when asked to restart the staging server'],
  ].map(([name, description]) => parseSource(formatSkillFile(name, 'Do it.', description), name));
  expect(lintSkill(a, { siblings }).map(({ message }) => message)).toEqual([expect.stringContaining('"b"')]);
  expect(listFindings(siblings[1], { siblings: [a] })).toEqual([]);
});

test('reports incompatibilities per agent', () => {
  const skill = parseSource('---\ndescription: Demos\nwhen_to_use: Asked\n---\nList {skill_dir}.\n');
  const lintAgent = (agent) => listFindings(skill, { agents: [agent], rules: { 'no-name': 'off' } });
  expect(lintAgent('claude-code')).toEqual(['agent-ignores:5']);
  expect(lintAgent('codex')).toEqual(['agent-ignores:1', 'agent-ignores:3', 'agent-ignores:5']);
  expect(lintAgent('pi')).toEqual(['agent-ignores:3', 'agent-ignores:5']);
  expect(lintAgent('gemini-cli')).toEqual(['agent-drops-skill:1', 'agent-ignores:3', 'agent-ignores:5']);
});

test.each([
  ['description: Use when: asked', ['pi']],
  ['description: Use it\n  when: asked', ['codex', 'opencode', 'pi']],
  ['description: D\nauthor: a\nauthor: b', ['opencode', 'pi']],
  ['description: `make` it', ['opencode', 'pi']],
  ['description: D\nargument-hint: [a] [b]', ['opencode', 'pi']],
  ['description: "a" and "b"', ['codex', 'opencode', 'pi']],
  ['description: D\ndescription: a: b', ['codex', 'opencode', 'pi']],
  [`description: ${'long '.repeat(250)}`, []],
])('the agents that drop a skill with %j are %j', (field, expected) => {
  const skill = parseFrontmatter(`name: demo\n${field}`);
  const isDropped = (agent) =>
    lintSkill(skill, { agents: [agent] }).some(({ rule }) => rule === 'agent-drops-skill');
  expect(['claude-code', 'codex', 'gemini-cli', 'opencode', 'pi'].filter(isDropped)).toEqual(expected);
});

test.each([
  ['codex', 100, 1, [/only the name "s0"/]],
  ['claude-code', 1536, 10, []],
  ['claude-code', 1537, 1, [/truncates/]],
  ['claude-code', 1000, 30, [/may omit the description/]],
  ['pi', 2000, 30, []],
])('%s with descriptions of %i characters in %i skills reports %s', (agent, length, count, expected) => {
  const siblings = Array.from({ length: count }, (_, index) =>
    parseFrontmatter(`name: s${index}\ndescription: ${'x'.repeat(length)}`),
  );
  const findings = lintSkill(siblings[0], { agents: [agent], siblings }).filter(
    ({ rule }) => rule === 'agent-ignores',
  );
  expect(findings.map(({ message }) => message)).toEqual(
    expected.map((pattern) => expect.stringMatching(pattern)),
  );
});

test('the bundled skills have no findings', () => {
  const { skills } = scanSkills(join(import.meta.dirname, '../../skills'), 'path');
  expect(skills.map(({ name }) => name)).toContain('skillgauge');
  expect(skills.flatMap((skill) => lintSkill(skill, { siblings: skills }))).toEqual([]);
});

test('repairs are idempotent and rewrites preserve commands for any input', () => {
  const frontmatterLines = [
    'name: demo',
    'Name: x',
    'description: a: b',
    'description:a #b',
    'argument-hint: [a] [b]',
    '  more',
    '# note',
    '---',
    '',
  ];
  const lines = [
    '## Steps',
    '- Run `a`. If it fails, run `b`.',
    '  - Maybe run `c` (if it fails, stop).',
    '1. Run `d`, then run `e`.',
    'Then consider running `f`.',
    'First run `g`.',
    '```',
    '> x',
    '',
  ];
  const arbitraryArray = (items) => fc.array(fc.constantFrom(...items), { maxLength: 8 });
  const listCommands = (source) => source.match(/`\w`/g)?.sort();
  fc.assert(
    fc.property(arbitraryArray(frontmatterLines), arbitraryArray(lines), (frontmatter, body) => {
      const skill = parseSource(['---', ...frontmatter, '---', ...body].join('\n'));
      const repaired = repairSkill(skill, {});
      expect(repairSkill(repaired, {}).source).toBe(repaired.source);
      expect([repaired.name, repaired.description]).toEqual([skill.name, skill.description]);
      for (const rule of STYLE_RULES)
        expect(listCommands(applyStyleRewrite(rule, skill) ?? skill.source)).toEqual(
          listCommands(skill.source),
        );
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a description is similar exactly when its Jaccard index with a sibling is at least 0.7', () => {
  const words = fc.subarray(
    [...'bcdefghjkl'].map((letter) => `w${letter}`),
    { minLength: 1 },
  );
  const isSimilar = (a, b) => a.filter((word) => b.includes(word)).length / new Set([...a, ...b]).size >= 0.7;
  fc.assert(
    fc.property(words, fc.array(words, { maxLength: 6 }), (terms, others) => {
      const siblings = [terms, ...others].map((description, index) => {
        const location = { file: `/s${index}/SKILL.md`, dir: `/s${index}`, scope: 'path' };
        return parseSkill(`---\nname: s${index}\ndescription: ${description.join(' ')}\n---\n`, location)
          .skill;
      });
      expect(lintSkill(siblings[0], { siblings }).some(({ rule }) => rule === 'similar-description')).toBe(
        others.some((other) => isSimilar(terms, other)),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});
