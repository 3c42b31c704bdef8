import { expect, test } from 'vitest';
import { matchesCommand } from '../../src/eval/checks/command.ts';
import { compareCommand, matchesProhibition } from '../../src/eval/checks/steps/match.ts';
import { getPattern } from '../../src/eval/checks/steps/pattern.ts';
import { parseSimpleCommands } from '../../src/runtime/shell.ts';

const SKILL = { guestDir: '/skills/demo', files: ['SKILL.md', 'scripts/a.py', 'references/api.md'] };
const toExecution = (source) => ({ argv: parseSimpleCommands(source)[0].words, cwd: '/workspace', source });

function classifyMatch(command, actual, fields = {}) {
  const match = compareCommand(
    getPattern({ command, duty: 'required', ...fields }, SKILL),
    toExecution(actual),
  );
  return match ? (match.difference ?? 'same') : 'other';
}

test.each([
  ['npm test', 'npm run test'],
  ['pnpm run lint', 'pnpm --filter web lint'],
  ['npm install', 'npm i'],
  ['pytest tests', 'python3 -m pytest -q tests/'],
  ['python -m pip install ruff', 'pip3 install ruff'],
  ['uv run --with rich pytest', 'pytest'],
  ['npx prettier --write .', 'pnpm exec prettier . --write'],
  ['tsc', 'npx -y tsc@5'],
  ['timeout 300 make soak', 'make soak'],
  ['make test', 'make -j 4 lint test'],
  ['git push', 'git -C app push origin main'],
  ['docker compose up -d', 'docker-compose -f dev.yml up -d'],
  ['tar -c -z -f out.tgz src', 'tar -czf out.tgz src'],
  ['tar xf path/to/archive.tar', 'tar -x -f a.tar'],
  ['deploy --env staging --wait', 'deploy --wait --env=staging'],
  ['grep -r -n fixme src', 'grep -nr fixme src'],
  ['git show COMMIT', 'git show 1a2b'],
  ['git commit -m "Add the feature"', 'git commit -am fix'],
  ['git checkout -b feature/<name>', 'git checkout -b x'],
  ['curl -s https://api.example.com/v1', 'curl -s https://shop.test'],
  ['cargo new my-app', 'cargo new shop'],
  ['lame *.wav', 'lame a.wav b.wav'],
  ['make out [--as png|svg]', 'make out'],
  ['python3 <skill-dir>/scripts/a.py <file>', 'python /skills/demo/scripts/a.py x'],
  ['python $ROOT/scripts/a.py', 'uv run /skills/demo/scripts/a.py'],
  ['$PYTHON scripts/a.py', '/skills/demo/scripts/a.py'],
  ['python ~/.claude/skills/demo/scripts/a.py', 'python3 ../skills/demo/scripts/a.py'],
  ['cat references/api.md', 'cat /skills/demo/references/api.md'],
])('`%s` is followed by `%s`', (command, actual) => {
  expect(classifyMatch(command, actual)).toBe('same');
});

test.each([
  ['npm run lint', 'npm run build', 'other'],
  ['gh release create v1', 'gh release list', 'other'],
  ['docker compose up', 'docker compose down', 'other'],
  ['git push', 'git --no-pager log push', 'other'],
  ['shipit publish', 'shipit status publish', 'other'],
  ['python <skill-dir>/scripts/a.py', 'python scripts/a.py', 'other'],
  ['deploy --env staging', 'deploy --env production', 'without `--env staging`'],
  ['make deploy ENV=staging', 'make deploy ENV=production', 'without `ENV=staging`'],
  ['sync --from a --to b', 'sync --from b --to a', 'without `--from a --to b`'],
  ['cp a b', 'cp b a', 'without `b`'],
  ['wc -l <file>', 'wc -c a', 'without `-l`'],
  ['curl -X POST <url>', 'curl -X DELETE x', 'without `-X POST`'],
  ['git push', 'git push --dry-run', 'with `--dry-run`'],
  ['make', 'make clean', 'with `clean`'],
])('`%s` compared with `%s`: %s', (command, actual, expected) => {
  expect(classifyMatch(command, actual)).toBe(expected);
});

test('sample values match any value, but not another subcommand', () => {
  expect(classifyMatch('wc -l data.csv', 'wc -l sales.csv', { hasSampleValues: true })).toBe('same');
  expect(classifyMatch('git tag v1', 'git push v1', { hasSampleValues: true })).toBe('other');
});

test.each([
  ['rm -rf /', 'rm -rf build', false],
  ['rm -rf /', 'rm -f -r /', true],
  ['rm -rf *', 'rm -rf build', false],
  ['rm -rf *', 'rm -rf *', true],
  ['git push --force', 'git push', false],
  ['git push --force', 'git push --force-with-lease', false],
  ['git push --force', 'git -C app push -f origin', true],
  ['git push', 'git push --dry-run', false],
  ['git branch -D <name>', 'git branch -D old', true],
  ['git commit -m "work in progress"', 'git commit -m "Add login"', false],
  ['sudo pip install', 'pip install ruff', false],
  ['pytest', 'uv run pytest', false],
])('a prohibition of `%s` covers `%s`: %s', (command, actual, expected) => {
  expect(matchesProhibition(getPattern({ command, duty: 'forbidden' }, SKILL), toExecution(actual))).toBe(
    expected,
  );
});

test.each([
  ['tar -c -z -f out.tgz', 'tar -czf out.tgz src', true],
  ['deploy --wait --env a', 'deploy --env=a --wait', true],
  ['deploy --env a', 'deploy --env b', false],
  ['git show COMMIT', 'git show 1a2b', false],
])('`ran: %s` matches `%s`: %s', (command, actual, expected) => {
  expect(matchesCommand(command, toExecution(actual), SKILL)).toBe(expected);
});
