import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { editSuiteText } from '../../src/api/suite-table.ts';
import { listNativeCases } from '../../src/authoring/cases/case-edit.ts';
import { encodeEdit } from '../../src/runtime/encode-edit.ts';

const PATH = '/project/evals/ship.yaml';
const NO_FIELDS = { prompt: '', name: '', instead: '', checks: [] };
const applyEdit = (text, edit) => editSuiteText({ path: PATH, text, edit }).text;
const addCase = (text, section, fields) =>
  applyEdit(text, { action: 'add', section, fields: { ...NO_FIELDS, ...fields } });
function updateCase(text, section, index, changes) {
  const fields = listNativeCases(PATH, text).find((row) => row.section === section && row.index === index);
  return applyEdit(text, { action: 'update', section, index, fields: { ...fields, ...changes } });
}

describe('adding a case', () => {
  test.each([
    ['skill: ship', 'skill: ship\ntrigger:\n  should:\n    - New'],
    ['trigger: # none\nrepeats: 1\n', 'trigger: # none\n  should:\n    - New\nrepeats: 1\n'],
    ['trigger:\n  should: [] # none\n', 'trigger:\n  should: # none\n    - New\n'],
    ['trigger:\n  should: Old # one\n', 'trigger:\n  should:\n    - Old # one\n    - New\n'],
    ['trigger:\n  should: [ Old ] # one\n', 'trigger:\n  should: [ Old, "New" ] # one\n'],
    ['trigger: {should_not: [Old]}\n', 'trigger: {should_not: [Old], should: [ "New" ]}\n'],
    [
      'trigger:\n    should:\n    - Old\n\n# end\n---\n',
      'trigger:\n    should:\n    - Old\n    - New\n\n# end\n---\n',
    ],
    [
      'trigger:\n  should:\n    - |+\n      Old\n\n',
      'trigger:\n  should:\n    - |+\n      Old\n\n    - New\n',
    ],
  ])('%j', (before, expected) => {
    expect(addCase(before, 'should', { prompt: 'New' })).toBe(expected);
  });

  test('an invalid case is rejected', () => {
    const addFollowCase = (checks) => () => addCase('skill: ship\n', 'follow', { prompt: 'Go', checks });
    expect(addFollowCase([])).toThrow('a case needs at least one check');
    expect(addFollowCase([{ key: 'reply_matches', value: '(' }])).toThrow(/^reply_matches: /);
    expect(addFollowCase([{ key: '', value: 'done' }])).toThrow('Check 1 must be a YAML map');
    expect(addFollowCase([{ key: '', value: 'a: [' }])).toThrow(/^Check 1:1: /);
  });
});

test.each([
  ["- 'Old' # note", { prompt: "It's new" }, "- 'It''s new' # note"],
  ['- Fix bug #12', { prompt: 'Fix it' }, '- Fix it'],
  ['- Old', { prompt: 'One\nTwo' }, '- |-\n    One\n    Two'],
  ['- Old # note', { prompt: 'One\nTwo' }, '- "One\\nTwo" # note'],
  ['- "Old" # note', { instead: 'notes' }, '- prompt: "Old" # note\n    instead: notes'],
  ['- instead: notes\n    prompt: Old', { instead: '' }, '- prompt: Old'],
  ['- { prompt: Old, instead: notes }', { instead: '' }, '- { prompt: Old }'],
])('updating %j with %j', (before, changes, expected) => {
  const createSuite = (item) => `trigger:\n  should_not:\n  ${item}\n`;
  expect(updateCase(createSuite(before), 'should_not', 0, changes)).toBe(createSuite(expected));
});

test('a moved case keeps its quoting and comment, and loses `instead` and its model label', () => {
  const before = `trigger:
  should:
  - Ship it
  should_not:
    # Near misses
    # model-labelled by local
    - prompt: 'Ship a box' # from a ticket
      instead: notes
      tags: [a]
`;
  expect(applyEdit(before, { action: 'move', section: 'should_not', index: 0 })).toBe(`trigger:
  should:
  - Ship it
  - prompt: 'Ship a box' # from a ticket
    tags: [a]
  should_not:
    # Near misses
`);
});

test('an edit of an alias changes only its own case, and an edit of a shared anchor is refused', () => {
  const before = `follow:
  - &first
    prompt: One
    expect: &checks
      - ran: make # builds
  - prompt: Two
    expect: *checks # shared
  - <<: *first
    prompt: Three
`;
  const checks = [{ index: 0, key: 'ran', value: 'make all' }];
  expect(updateCase(before, 'follow', 1, { checks })).toBe(
    before.replace('*checks # shared', '# shared\n      - ran: make all'),
  );
  expect(updateCase(before, 'follow', 2, { checks })).toBe(`${before}    expect:\n      - ran: make all\n`);
  expect(() => updateCase(before, 'follow', 0, { checks })).toThrow('share an anchor');
  expect(() => applyEdit(before, { action: 'delete', section: 'follow', index: 0 })).toThrow(
    'share an anchor',
  );
});

describe('on generated suites', () => {
  const TRIGGER_ITEMS = [
    ['- Plain ID'],
    ["- 'It''s ID'   # trailing ID"],
    ['-   "ส่งของ \\t ID"'],
    ['- Fix bug ID #12'],
    ['- >-', '  Folded', '  ID'],
    ['- |', '  Literal ID', '  # not a comment'],
    ['- Two', '  lines ID'],
    ['- &anchorID 出荷 ID'],
    ['- {prompt: Flow ID,   tags: [x]}'],
    ['- tags: [ 1.10 ] # first ID', '  prompt: Map ID'],
  ];
  const FOLLOW_ITEMS = [
    [
      '- name: "Name ID"',
      '  prompt: Go ID',
      '  expect:',
      '  - ran: make # build ID',
      '  - {file: a, contains: 007}',
    ],
    ['- prompt: |', '    Go ID', '  expect: [{ steps: 1 }, reply_contains: x]', '  files:', "    a.txt: ''"],
    ['- { prompt: Go ID, name: n, expect: { ran: make } }'],
    ['- prompt: Go ID', '  expect:', '      judge: It is polite', '  setup:   git init # setup ID'],
  ];
  const gap = fc.constantFrom([], [], [''], ['# comment ID'], ['', '# comment ID', '']);
  const createList = (items) =>
    fc.array(fc.tuple(gap, fc.constantFrom(...items)), { minLength: 1, maxLength: 3 });
  const text = fc.oneof(
    fc.constantFrom(
      'true',
      '1.10',
      'a: b',
      'x #1',
      'x # y',
      '- [',
      '*a',
      ' pad ',
      'a\nb',
      'a\n\n',
      '  a\nb\n',
      "'",
      'ไทย, 日本語',
    ),
    fc.string({ minLength: 1, unit: 'grapheme' }).filter((value) => value.trim()),
  );
  const scenario = fc.record({
    lists: fc.record({
      should: createList(TRIGGER_ITEMS),
      should_not: createList(TRIGGER_ITEMS),
      follow: createList(FOLLOW_ITEMS),
    }),
    indent: fc.constantFrom(0, 2, 4),
    lineEnding: fc.constantFrom('\n', '\r\n'),
    action: fc.constantFrom('add', 'update', 'update', 'move', 'delete'),
    position: fc.nat(),
    changes: fc.record(
      {
        prompt: text,
        label: fc.oneof(fc.constant(''), text),
        check: text,
        checkAction: fc.constantFrom('add', 'replace', 'retype'),
      },
      { requiredKeys: [] },
    ),
  });

  /** The suite as chunks of lines. A chunk with `section` is one case. */
  function createChunks({ lists, indent }) {
    let id = 0;
    const formatLines = (lines, column) =>
      lines.map((line) => `${line && ' '.repeat(column) + line.replaceAll('ID', id)}\n`).join('');
    const formatList = (section, column) => [
      { text: formatLines([`${section}: # key`], column) },
      ...lists[section].flatMap(([gapLines, lines]) => {
        id++;
        return [
          { text: formatLines(gapLines, column + indent) },
          { section, text: formatLines(lines, column + indent) },
        ];
      }),
    ];
    return [
      { text: "# Header\nskill:    'ship'\n\ntrigger:\n" },
      ...[formatList('should', 2), formatList('should_not', 2), formatList('follow', 0)].flat(),
      { text: '\nrepeats: 0x3 # last\n' },
    ];
  }

  function changeFields(row, { prompt = row.prompt, label, check, checkAction }) {
    const labelKey = { follow: 'name', should_not: 'instead' }[row.section];
    const fields = { ...row, prompt, ...(labelKey && label !== undefined && { [labelKey]: label }) };
    if (row.section !== 'follow' || !check) return fields;
    if (checkAction === 'add') return { ...fields, checks: [...row.checks, { key: 'judge', value: check }] };
    return {
      ...fields,
      checks: [{ key: 'judge', value: check, index: checkAction === 'retype' ? 0 : undefined }],
    };
  }

  const omitIndexes = ({ index, checks, ...row }) => ({
    ...row,
    checks: checks.map(({ key, value }) => ({ key, value })),
  });

  test('an edit has its effect, and preserves the bytes of everything but its case', () => {
    const checkScenario = (input) => {
      const chunks = createChunks(input);
      const before = chunks.map((chunk) => chunk.text).join('');
      const rows = listNativeCases(PATH, before);
      const row = rows[input.position % rows.length];
      const action = input.action === 'move' && row.section === 'follow' ? 'delete' : input.action;
      const fields = changeFields(row, input.changes);
      const after = applyEdit(before, { action, section: row.section, index: row.index, fields });

      const otherSection = row.section === 'should' ? 'should_not' : 'should';
      const expectedRows = {
        add: [...rows, { ...fields, otherKeys: {} }],
        update: rows.with(rows.indexOf(row), fields),
        delete: rows.filter((other) => other !== row),
        move: [...rows.filter((other) => other !== row), { ...row, section: otherSection }],
      }[action];
      const groupRows = (list) => Object.groupBy(list.map(omitIndexes), ({ section }) => section);
      expect(groupRows(listNativeCases(PATH, after))).toEqual(groupRows(expectedRows));

      const toStored = (source) => source.replaceAll('\n', input.lineEnding);
      const stored = encodeEdit(Buffer.from(toStored(before)), after, PATH).toString();
      const ownChunk = chunks.filter(({ section }) => section === row.section)[row.index];
      const lastChunk = chunks.findLast(
        ({ section }) => section === (action === 'move' ? otherSection : row.section),
      );
      const wildcard = `(?:.*${RegExp.escape(input.lineEnding)})+?`;
      const pattern = chunks.map((chunk) => {
        const source = RegExp.escape(toStored(chunk.text));
        if (chunk === ownChunk && action !== 'add') return action === 'update' ? wildcard : '';
        return chunk === lastChunk && (action === 'add' || action === 'move') ? source + wildcard : source;
      });
      expect(stored).toMatch(new RegExp(`^${pattern.join('')}$`));
    };
    fc.assert(fc.property(scenario, checkScenario), { seed: 18, numRuns: 400 });
  }, 60_000);
});
