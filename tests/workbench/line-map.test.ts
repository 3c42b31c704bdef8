import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRangeMapper, locateDescription } from '../../src/ui/workbench/skill/line-map.ts';

const [FIRST, SECOND, THIRD] = ['1. Run the check.', '2. Build the site.', '3. ส่งไฟล์ขึ้นเซิร์ฟเวอร์'];
const MEASURED_TEXT = [FIRST, SECOND, THIRD, ''].join('\n');

/** The new line of each step. It is negative if the verdict is stale, and 0 if the step is deleted. */
test.each([
  ['no edit', [FIRST, SECOND, THIRD], [1, 2, 3]],
  ['a heading above', ['# Steps', '', FIRST, SECOND, THIRD], [3, 4, 5]],
  ['a new step that renumbers', ['1. New.', '2. Run the check.', '3. Build the site.', THIRD], [2, 3, 4]],
  ['an edit', [FIRST, '2. Always build the site.', THIRD], [1, -2, 3]],
  ['a rewrite', [FIRST, '2. Compile.', THIRD], [1, -2, 3]],
  ['an edit below a new step', [FIRST, SECOND, '3. New.', '4. ส่งไฟล์ขึ้นเว็บ'], [1, 2, -4]],
  ['a deletion', [FIRST, THIRD], [1, 0, 2]],
  ['a deletion beside an edit', ['1. Build the site now.', THIRD], [0, -1, 2]],
  ['a move', [THIRD, FIRST, SECOND], [2, 3, 1]],
  ['a continuation line', [FIRST, 'Unless it is Friday.', SECOND, THIRD], [-1, 3, 4]],
  ['a nested item', [FIRST, SECOND, '   - twice', THIRD], [1, -2, 4]],
  ['a thousand new lines', [...Array(1000).fill('- x'), FIRST, SECOND, THIRD], [1001, 1002, 1003]],
])('verdicts after %s', (_, lines, expected) => {
  const mapRange = createRangeMapper(MEASURED_TEXT, `${lines.join('\n')}\n`);
  const ranges = [1, 2, 3].map((line) => mapRange({ line, endLine: line }));
  expect(ranges.map((range) => (range ? range.line * (range.isStale ? -1 : 1) : 0))).toEqual(expected);
});

test('a verdict that is not stale is always beside its measured text', () => {
  const linesArbitrary = fc.array(fc.constantFrom('', '- a', '- b', '- ab', 'c', '  d'), { minLength: 2 });
  fc.assert(
    fc.property(linesArbitrary, linesArbitrary, (oldLines, newLines) => {
      const mapRange = createRangeMapper(oldLines.join('\n'), newLines.join('\n'));
      for (let line = 1; line < oldLines.length; line++) {
        const range = mapRange({ line, endLine: line + 1 });
        if (range?.isStale === false)
          expect(newLines.slice(range.line - 1, range.endLine)).toEqual(oldLines.slice(line - 1, line + 1));
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  ['name: a\nlicense: MIT\ndescription: Ships\n  the site', { line: 4, endLine: 5, isStale: false }],
  ['name: a\ndescription: Ships\n  the site\n  now', { line: 3, isStale: true }],
  ['name: b\ndescription: Ships\n  the site', { line: 3, isStale: true }],
  ['name: a\ndescription: Ships\n  the site\nwhen_to_use: Always', { line: 3, isStale: true }],
  ['name: a', { line: 1, isStale: true }],
])('the description in %j', (fields, expected) => {
  const measuredText = '---\nname: a\ndescription: Ships\n  the site\n---\nBody\n';
  expect(locateDescription(measuredText, `---\n${fields}\n---\nname: in the body\n`)).toMatchObject(expected);
});
