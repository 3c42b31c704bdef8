import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseSkillBody } from '../../src/eval/instructions/parse.ts';

const parseBody = (body) => parseSkillBody({ body, bodyLine: 1 }, ['scripts/a.sh']);

describe('instructions', () => {
  test.each([
    ['1. a\n\n## Common mistakes\n\n1. b\n\n## Release\n\n1. c', [1, 9]],
    ['a\n\n## When to use\n\n1. b\n\n## Rules\n\n- c', [1, 9]],
    ['## Example\n\n### Step 1\n\n## Release\n\n1. a', [7]],
    ['## 1. Build\n\n## 2. Run the examples\n\n## 3. Common mistakes', [1, 3]],
    ['## Stage 1\n\n1. a\n\n## 🚀 **Stage 2**', [1, 5]],
    ['## Step A1: a\n\n1. b\n\n## Step A2: c', [1, 5]],
    ['# Examples of haiku\n\n1. a', [3]],
    ['## Sample preparation\n\n1. a\n\n## Fix any mistakes\n\n1. b', [3, 7]],
    ['a\n| b |\n| - |\n\n| c |\n| - |', [1, 5]],
  ])('the steps of %j start on lines %j', (body, expected) => {
    const steps = parseBody(body).instructions.filter(({ step }) => step);
    expect(steps.map(({ step, line }) => [step, line])).toEqual(
      expected.map((line, index) => [index + 1, line]),
    );
  });

  test('step sections take precedence over numbered lists', () => {
    const steps = parseBody(
      'Intro.\n\n## Step 1: A\n\n1. x\n2. y\n\n## Step 2: B\n\nz\n\n## Notes\n\n- n',
    ).instructions;
    expect(steps.map(({ step, line, endLine }) => [step, line, endLine])).toEqual([
      [undefined, 1, 1],
      [1, 3, 6],
      [2, 8, 10],
      [undefined, 14, 14],
    ]);
  });

  test('instructions are ordered and within the file for any input', () => {
    const line = fc.oneof(
      fc.string(),
      fc.constantFrom('', '1. Run `a ${', '- x', '  - y `"`', '```sh', '## Step 1', '> q'),
    );
    fc.assert(
      fc.property(fc.array(line, { maxLength: 12 }), (lines) => {
        const bounds = parseBody(lines.join('\n')).instructions.flatMap(({ line, endLine }) => [
          line,
          endLine,
        ]);
        expect(bounds).toEqual(bounds.toSorted((a, b) => a - b));
        expect(bounds.at(-1) ?? 0).toBeLessThanOrEqual(lines.length);
      }),
      { seed: 3, numRuns: 200 },
    );
  });
});

test('a block has its heading path, list depth, inline tokens and fence info', () => {
  const body =
    '# Title\n\n## Release\n\n### Build\n\n1. a\n   - Run `make`:\n     ```sh\n     make all\n     ```';
  const [paragraph, fence] = parseBody(body).blocks.slice(-2);
  expect(paragraph.headingPath.map(({ text }) => text)).toEqual(['Release', 'Build']);
  expect(paragraph).toMatchObject({ line: 8, listDepth: 2, role: 'step', step: 1 });
  expect(body.slice(paragraph.start, paragraph.end)).toBe('Run `make`:');
  expect(paragraph.parseInline().map(({ type }) => type)).toEqual(['text', 'code_inline', 'text']);
  expect(fence).toMatchObject({ type: 'fence', info: 'sh', text: 'make all\n' });
});
