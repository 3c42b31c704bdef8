import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseSkillBody } from '../../src/eval/instructions/parse.ts';

const parseInstructions = (body) => parseSkillBody({ body, bodyLine: 1 }, ['scripts/a.sh']).instructions;
const formatCommand = ({ duty, command, choice }) =>
  `${choice ? `option ${choice.group}.${choice.option}` : duty}: ${command}`;
const listCommands = (body) => parseInstructions(body).flatMap(({ commands }) => commands.map(formatCommand));
const fence = (code, language = 'bash') => `\n\n\`\`\`${language}\n${code}\n\`\`\`\n`;

/** The commands of `text`, which must be the same as a list item and as a step section. */
function readStep(text) {
  const [item, section] = [
    `1. Run \`make first\`.\n2. ${text.trim().replaceAll('\n', '\n   ')}\n3. Run \`make last\`.`,
    `## Step 1\n\nRun \`make first\`.\n\n## Step 2\n\n${text}\n\n## Step 3\n\nRun \`make last\`.`,
  ].map(listCommands);
  expect(section).toEqual(item);
  expect([item[0], item.at(-1)]).toEqual(['required: make first', 'required: make last']);
  return item.slice(1, -1);
}

describe('a step with one command', () => {
  const CASES = {
    required: [
      'Run X.',
      'Run X. Do not silently skip.',
      'Inspect X.',
      'Run the build command: X',
      'Build it: X\nThis takes a minute.',
      'On success, run X.',
      'Run X (if it hangs, retry).',
      'For each page, run X.',
      'X must exit with 0.',
      'Run the test suite, X, and read the output.',
      'Run X and tell the user if it fails.',
      'Now that it is built, run X.',
      'X',
      'Format with X.',
      'Ensure the tree is clean (X). Abort if dirty.',
      '**Tests**: X',
      'X — the whole suite',
      'When the build is over, run X.',
      'Find typos or dead links by running X.',
      "Don't forget to run X.",
      'Do not tag without running X.',
      'Never skip X.',
      'You must run X first.',
      'Run X to check if the links work.',
      'Run X and stop if it fails.',
      'Run X; if it fails, stop.',
      'Run X. If it fails, stop.',
      'To build the site, run X.',
      'From the repository root, run X.',
      'Run X. Do not skip this step.',
      'Run X. Never run it twice.',
      'Run X. It may take a minute.',
      'Show the diff with X.',
      'Run X to find typos or dead links.',
      'If the tree is dirty, stop. Run X.',
      'Run X, then tell the user the result.',
      'Read the log and then run X.',
      'Run X. Continue only if it passes.',
      '**Build.** Run X.',
      'Use X to build it.',
      'รัน X',
      'X を実行する',
      'Run X even if nothing changed.',
      'Make sure to run X before you commit.',
      'Run X and do not edit its output.',
    ],
    conditional: [
      'If it is new, run X.',
      'Log in (for troubleshooting): X',
      'Bonus: run X.',
      'After a schema change, run X.',
      '**Troubleshooting**\n\nRun X.',
      'For each changed page, run X.',
      'Where a lockfile exists, run X.',
      "Run X. Don't bother if the cache is warm.",
      'Run X only if a stylesheet changed.',
      'Optional: run X.',
      'Run X (optional).',
      'Run X. Skip this on an existing database.',
      'Run X.\n\nThis is only needed once.',
      'Run X as needed.',
      'On macOS, run X.',
      'Run X on Windows.',
      'You can run X.',
      'To undo it, run X.',
      'Is the database new? Run X.',
      'Run X unless the cache is warm.',
      '**Seed it if it is empty**\n\nRun X.',
      'Run X. Windows only.',
      'Run X. Most projects do not need this.',
      'For Rust projects, run X.',
      'There is no need to run X.',
      'Run X when the schema changes.',
      'ถ้ายังไม่มี ให้รัน X',
      'Run X.\n\n> Skip this in CI.',
      'On failure: X',
      'Run X, but only when the user asks.',
      'Should the cache be stale, run X.',
      'Run X for new projects.',
    ],
    example: [
      'Suggest X to the user.',
      'Say: "You need the tool. Run X"',
      'Show the undo command: X',
      'Configure the hook to run X.',
      'Replace the old call with X.',
      'Tip: X is faster.',
      'Tell the user to run X.',
      'You need a login (X shows it).',
      'Test it, e.g. X.',
      'X is run by the hook.',
      'Say "now run X" and stop.',
      'The hook runs X.',
      'Reply with X.',
    ],
    forbidden: [
      'Never run X.',
      'Never, ever run X.',
      'Do NOT use X: it deletes files.',
      'You must not run X.',
      'Avoid X.',
      'X is forbidden.',
      'X deletes files. Never run it.',
      'ห้ามรัน X',
      'Tidy up, but never run X.',
      '❌ X',
      'Do not clean with X.',
      'Under no circumstances run X.',
    ],
    unclear: [
      'Never run X without asking.',
      'Run X as a last resort.',
      'Run X (not required).',
      'Never do this: run X.',
      'Do not run X on the main branch.',
      'If it is dirty, do not run X.',
      'Run X, or do it in the IDE.',
      'After running X, read the log.',
      'Do not assume that X passed.',
      'Run X. Alternatively, use the web page.',
      'Do not run X until the user agrees.',
      'Add X to the README.',
    ],
  };
  test.each(Object.entries(CASES).flatMap(([duty, texts]) => texts.map((text) => [text, duty])))(
    '%j is %s',
    (text, duty) => expect(readStep(text.replace('X', '`make it`'))).toEqual([`${duty}: make it`]),
  );
});

test.each([
  'Run `make test` or `just test`.',
  'Run `make test` (or `just test`).',
  'Either run `make test` or run `just test`.',
  'Test it.\n- Option A: run `make test`\n- Option B: run `just test`',
  'Run `make test` (on Windows: `just test`).',
  'Test it:\n- `make test` (Debian)\n- `just test` (Alpine)',
  `Linux:${fence('make test')}\nmacOS:${fence('just test')}`,
  'Prefer `make test`; fall back to `just test`.',
  'Run `make test`. If make is not installed, run `just test` instead.',
  'Run `make test`. `just test` also works.',
  'Run `make test`. On Windows, use `just test`.',
  'Run `make test` on Linux and `just test` on macOS.',
  'If there is a Makefile, run `make test`. Otherwise run `just test`.',
  'Test it.\n- Debian: `make test`\n- Alpine: `just test`',
  'Test it.\n- On Debian, run `make test`.\n- On Alpine, run `just test`.',
  'Run one of these:\n- `make test`\n- `just test`',
  'Test it.\nDebian: `make test`\nAlpine: `just test`',
  'Test it:\n\n| System | Command |\n| - | - |\n| Debian | `make test` |\n| Alpine | `just test` |',
  `Test it:${fence('# Debian\nmake test\n# Alpine\njust test')}`,
  `Test it:${fence('make test # Debian\njust test # Alpine')}`,
  `Test it:${fence('make test\n# or\njust test')}`,
  `Test it.\n\n**Debian:**${fence('make test')}\n**Alpine:**${fence('just test')}`,
  `Test it:${fence('make test')}\nOr, with just:${fence('just test')}`,
])('%j is a group', (text) =>
  expect(readStep(text)).toEqual(['option 1.0: make test', 'option 1.1: just test']),
);

test.each([
  ['Run `make a`, `make b` or `make c`.', ['option 1.0: make a', 'option 1.1: make b', 'option 1.2: make c']],
  ['Run `make a` and `make b`.', ['required: make a', 'required: make b']],
  ['Run all of these:\n- Lint: `make a`\n- Test: `make b`', ['required: make a', 'required: make b']],
  ['Check it.\n- Run `make a`.\n- Run `make b`.', ['required: make a', 'required: make b']],
  ['Run `make a`. If it fails, run `make b`.', ['required: make a', 'conditional: make b']],
  [
    'Run `jq . a`. If jq is not installed, run `brew install jq`.',
    ['required: jq . a', 'conditional: brew install jq'],
  ],
  ['Run `make a`, not `make b`.', ['required: make a', 'forbidden: make b']],
  ["Don't run `make a`; run `make b` instead.", ['forbidden: make a', 'required: make b']],
  ['Run `make a`. Use `make b` for debugging.', ['required: make a', 'unclear: make b']],
  ['Never run `make a` or `make b`.', ['forbidden: make a', 'forbidden: make b']],
  ['Never run these:\n- `make a`\n- `make b`', ['forbidden: make a', 'forbidden: make b']],
  ['Never run `git add . && git commit`.', ['unclear: git add .', 'unclear: git commit']],
  ['Run `make ship`, which calls `git push` itself.', ['required: make ship', 'example: git push']],
  ['Lint with `golangci-lint run`.', ['required: golangci-lint run']],
  ['Upload `dist/` via `{skill_dir}/scripts/a.sh`.', ['required: {skill_dir}/scripts/a.sh']],
  ['Run `bash <skill-dir>/scripts/a.sh <the name>`.', ['required: bash <skill-dir>/scripts/a.sh <the name>']],
  ['Consider running `scripts/a.sh`.', ['required: scripts/a.sh']],
  ['You may want to run `scripts/a.sh` if it is stale.', ['conditional: scripts/a.sh']],
  ['Run `make a`. Consider running `make b`.', ['required: make a', 'conditional: make b']],
  ['Use `scripts/a.sh` as a template.', ['unclear: scripts/a.sh']],
  ['Run `python your_script.py`.', ['unclear: python your_script.py']],
  ['Run `/review`, call `parse()` and run the `lint` job. Branch: !`git branch`', []],
  ['Set `debug` to `true` in `app.js`, and label it with `needs triage`.', []],
  [fence('for f in *.wav; do\n  lame "$f"\ndone'), ['conditional: lame "$f"']],
  [
    fence('[ -f x ] && make a\nmake b || make c'),
    ['conditional: make a', 'required: make b', 'conditional: make c'],
  ],
  [
    fence('set -e\nexport CC=clang\ncd out\nsource .venv/bin/activate\necho Building\nninja'),
    ['required: ninja'],
  ],
  [fence('psql <<EOF\n# If so\nTRUNCATE jobs;\nEOF\nmake a'), ['required: psql', 'required: make a']],
  [
    fence('git commit -m "Release\n\nSee the changelog"'),
    ['required: git commit -m "Release\n\nSee the changelog"'],
  ],
  [fence('make out [--as png|svg]'), ['required: make out [--as png|svg]']],
  [fence('TAG=$(git describe)\ngit log | head -5'), ['required: git describe', 'required: git log']],
  [fence('$ make a\nAll done\n$ make b', 'console'), ['required: make a', 'required: make b']],
  [fence('# Build it\nmake a\n# Optional: benchmark\nmake b'), ['required: make a', 'conditional: make b']],
  [fence('# Bad\ngit push -f\n# Good\ngit push'), ['forbidden: git push -f', 'example: git push']],
  [fence('echo "Pages: $(ls site | wc -l)"'), ['required: ls site']],
  [fence('make test / just test'), ['unclear: make test / just test']],
  [
    fence('make a # must print nothing\nmake b\nmake c # no cache'),
    ['required: make a', 'required: make b', 'required: make c'],
  ],
  [`Take the tag (e.g. v1) and build it:${fence('make a')}`, ['required: make a']],
  [`Show the user what changed:${fence('git diff')}`, ['required: git diff']],
  ['Run `make a`.\n\nThe task will:\n- Bump it via `make b`', ['required: make a', 'example: make b']],
  ['Build the docs: `tools/docs.sh`', ['required: tools/docs.sh']],
  [`Run the build. Do not read the log unless it fails.${fence('make a')}`, ['required: make a']],
  [
    fence("go test -v # the suite's whole output\ngo test -v ./a # just the one module"),
    ['option 1.0: go test -v', 'option 1.1: go test -v ./a'],
  ],
  [
    'Upload it:\n- usb: `make a`\n- net: `make b`\n- none: skip the upload',
    ['conditional: make a', 'conditional: make b'],
  ],
  [fence('command -v jq || make a'), ['conditional: make a']],
  [`Run \`make a\`.\n\nUseful for debugging:${fence('make b')}`, ['required: make a', 'unclear: make b']],
  ['Run `make a`.\n\n<details>\n\nRun `make b`.\n\n</details>', ['required: make a', 'conditional: make b']],
  [
    `Run \`make a\` and save the log:${fence('make a --log x')}`,
    ['example: make a', 'required: make a --log x'],
  ],
  [fence('make a\n"$tool" start'), ['required: make a', 'unclear: "$tool" start']],
  ['Check it:\na. Run `make a`\nb. Run `make b`', ['required: make a', 'required: make b']],
  [fence('make "a'), ['unclear: make "a']],
  [`Run:${fence('zola build', '')}`, ['required: zola build']],
  [`Run \`make check\`. It prints:${fence('All 12 checks passed')}`, ['required: make check']],
  [`Run \`make check\`. It prints:${fence('ok 12 checks', '')}`, ['required: make check']],
  [`Never run this:${fence('git clean -fdx')}`, ['forbidden: git clean -fdx']],
  [`${fence('git clean -fdx')}\nNever run this.`, ['forbidden: git clean -fdx']],
  [`If it is new:${fence('git init')}`, ['conditional: git init']],
  [`Tell the user to run:${fence('gh auth login')}`, ['example: gh auth login']],
  [`Create \`go.sh\`:${fence('make a')}`, ['example: make a']],
])('the step %j has %j', (text, expected) =>
  expect(readStep(text).map((line) => line.replace(/\n +/g, '\n'))).toEqual(expected),
);

test.each([
  ['## Step 1\n\nRun `make a`.\n\n### Examples\n\nRun `make b`.', ['required', 'example']],
  ['## Step 1: Seed (optional)\n\nRun `make a`.\n\n## Step 2: Run `make b`', ['conditional', 'required']],
  ['## Step 1\n\n### Debian\n\nRun `make a`.\n\n### Alpine\n\nRun `make b`.', ['alternative', 'alternative']],
  ['1. Run `make a`.\n\n## Cleaning up later\n\nRun `make b`.', ['required', 'conditional']],
  ['1. Run `make a`.\n\n## Archiving\n\nRun `make b`.', ['required', 'unclear']],
  [
    '## Recipes\n\n### 1. Create\n\nRun `make a`.\n\n### 2. Destroy\n\nRun `make b`.',
    ['conditional', 'conditional'],
  ],
  ['## 1. Build\n\nRun `make a`.\n\n## 2. Test\n\nRun `make b`.', ['required', 'required']],
  ['## Fix failing tests\n\n1. Run `make a`.', ['required']],
  ['## Deploy\n\n1. Run `make a`.\n\n## Rollback\n\n1. Run `make b`.', ['required', 'conditional']],
  ['## Start\n\n1. Run `make a`.\n\n## Stop\n\n1. Run `make b`.', ['conditional', 'conditional']],
  ['## Before you start\n\n1. Run `make a`.\n\n## Release\n\n1. Run `make b`.', ['required', 'required']],
  ['## Installation\n\n1. Run `make a`.\n\n## Workflow\n\n1. Run `make b`.', ['conditional', 'required']],
  ['1. If it is cached, skip to step 3.\n2. Run `make a`.\n3. Run `make b`.', ['conditional', 'required']],
  ['When the user asks for a release:\n\n1. Run `make a`.', ['required']],
  ['## If the build fails\n\n1. Run `git gc`.', ['conditional']],
  ['1. Run `git gc`.\n\n## Red flags\n\nNever run `git prune`.', ['required', 'forbidden']],
  ['1. Run `git gc`.\n\n## Never do this\n\n- `git prune`', ['required', 'forbidden']],
  ['## Best practices\n\n1. Use `make a`.', ['conditional']],
  [
    `## Prerequisites\n\nVerify the login:${fence('make a')}\nCheck it:${fence('make --version')}`,
    ['required', 'unclear'],
  ],
  [
    `## Intro\n\na\n\n## How to ship\n\n**1. Build it:**${fence('make a')}\n## Why\n\nb\n\n## Who\n\nc`,
    ['required'],
  ],
  ['## 1. Build\n\nRun `make a`.\n\n## 2. Fix any failures\n\nRun `make b`.', ['required', 'conditional']],
  [
    `## Preflight\n\n1. Run \`make a\`.\n\n## Deploy\n\nRun the script:${fence('make b')}`,
    ['required', 'required'],
  ],
  [`## Usage${fence('bash scripts/a.sh report.pdf')}\n## Notes\n\na`, ['required']],
  [`## Usage${fence('bash scripts/a.sh x\nbash scripts/b.sh x')}`, ['example', 'example']],
  [
    'When the user asks to start:\n\n1. Run `make a`.\n\nWhen the user asks to stop:\n\n1. Run `make b`.',
    ['conditional', 'conditional'],
  ],
  [
    `1. Build it:${fence('make a')}\n2. Seed it if it is new:${fence('make b')}\n3. Never run this:${fence('make c')}`,
    ['required', 'conditional', 'forbidden'],
  ],
  [`Get the forecast:${fence('curl x.test/a\ncurl x.test/b')}`, ['alternative', 'alternative']],
  ['1. Consider running `make a`.', ['required']],
  [
    `## Issues\n\nList them:${fence('gh issue list')}\nClose one:${fence('gh issue close 1')}`,
    ['unclear', 'unclear'],
  ],
  ['1. Run `make a`.\n\nIf a lookup is slow, skip it.', ['required']],
  ['Run `make a` and report the result.', ['required']],
  [`To list them:${fence('git branch')}`, ['conditional']],
  [`## Execution${fence('make a')}\n## Installation${fence('make b')}`, ['required', 'unclear']],
])('the body %j has the classes %j', (body, expected) =>
  expect(parseInstructions(body).flatMap(({ commands }) => commands.map(({ duty }) => duty))).toEqual(
    expected,
  ),
);

test('a command has its line, reason, order, output file and sample values', () => {
  const [first, second] = parseInstructions(
    `0. Run \`make a\` and \`make b\`,\n   then \`make c > out.txt\`.\n1. Run \`wc -l data.csv\` on the file that the user names, only if it exists.`,
  );
  expect(first.writtenStep).toBe(0);
  expect(first.commands.map(({ line, isOrdered, outputFile }) => [line, isOrdered, outputFile])).toEqual([
    [1, undefined, undefined],
    [1, undefined, undefined],
    [2, true, 'out.txt'],
  ]);
  expect(second.commands).toMatchObject([{ line: 3, reason: '"if"', hasSampleValues: true }]);
});

test('no wording of an order to run a command forbids it, and no prohibition requires it', () => {
  const pick = (...words) => fc.constantFrom(...words);
  const prefix = pick(
    '',
    'First, ',
    '**Build**: ',
    'If it is new, ',
    'After the tests, ',
    'IMPORTANT: ',
    'Check the log. ',
  );
  const suffix = pick(
    '.',
    ' now.',
    ', not the other one.',
    ' without sudo.',
    '; do not edit the output.',
    ' if needed.',
  );
  const assertNever = (verbs, duty) =>
    fc.assert(
      fc.property(prefix, verbs, suffix, (before, verb, after) => {
        expect(listCommands(`1. ${before}${verb} \`make it\`${after}`)).not.toContain(`${duty}: make it`);
      }),
      { seed: 5, numRuns: 300 },
    );
  assertNever(
    pick(
      'run',
      'always run',
      "don't forget to run",
      'never skip',
      'do not push without running',
      'never push before running',
    ),
    'forbidden',
  );
  assertNever(
    pick(
      'never run',
      'do not ever use',
      "you shouldn't run",
      'avoid running',
      'you must never call',
      'try not to run',
      'it is wrong to run',
    ),
    'required',
  );
});
