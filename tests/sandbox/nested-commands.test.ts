import { expect, test } from 'vitest';
import { expandShellCommand, matchesCommand } from '../../src/eval/checks/command.ts';
import { explainUntracedCommand } from '../../src/eval/checks/untraced.ts';
import { createTrialFixture, describeBackends } from './backends.ts';

const SKILL = { guestDir: '/skills/demo', files: [] };
const FILES = {
  'work/a': '',
  'my skill/clean.sh': '#!/bin/bash\nrm a\nbash -c "rm -f a"\n',
  'my skill/posix.sh': '#!/bin/sh\nbash -c "rm a"\n',
};
const writeScript = (shebang: string) => `printf '${shebang}\\nrm a\\n' > x.sh; chmod +x x.sh; ./x.sh`;

describeBackends(['bubblewrap', 'virtual'], (backend) => {
  const countMatches = async (command: string, expected: string) => {
    const { run } = await createTrialFixture(backend, FILES);
    const { executed } = await run(command);
    return executed.flatMap(expandShellCommand).filter((actual) => matchesCommand(expected, actual, SKILL))
      .length;
  };

  test.each([
    'timeout 5 rm a',
    'echo a | xargs rm',
    'echo a | xargs -I {} sh -c "rm {}"',
    ...(backend === 'virtual' ? [] : ['nohup rm a', 'env -i /bin/rm a']),
    'env A=1 rm a',
    'find . -name a -exec rm {} +',
    'find . -name a -exec rm {} \\;',
    `bash -c 'if true; then rm a; fi'`,
    `bash -eu -o pipefail -c 'rm a'`,
    `sh -ec 'timeout 5 rm a'`,
    `echo 'rm a' > x.sh; sh x.sh`,
    `echo 'rm -f a' > x.sh; mkdir d; cd d; sh ../x.sh`,
    `echo 'rm a' > /tmp/x.sh; bash /tmp/x.sh`,
    ...['#!/bin/sh', '#!/usr/bin/env bash', ''].map(writeScript),
  ])('records `rm a` once in %j', async (command) => {
    expect(await countMatches(command, 'rm a')).toBe(1);
  });

  test.each([
    `bash -c 'false && rm a'`,
    'find . -name b -exec rm a {} +',
    'bash /skills/*/clean.sh',
    'timeout 5 sh /skills/*/posix.sh',
  ])('does not record `rm a` in %j', async (command) => {
    expect(await countMatches(command, 'rm a')).toBe(0);
  });

  test.each([
    ['./x.sh', 0],
    ['bash x.sh', 0],
    ['echo true > x.sh; ./x.sh 2>/dev/null', 0],
    ['echo true > x.sh; timeout 5 ./x.sh', 0],
    ['echo "exit 126" > x.sh; ./x.sh; chmod +x x.sh; ./x.sh', 1],
  ])('counts only the scripts that start in %j', async (command, expected) => {
    expect(await countMatches(command, './x.sh')).toBe(expected);
  });
});

test.each([
  ['git stash push', false],
  ['git log push', false],
  ['git -C . push', true],
  ['git --no-pager -c a=b push origin', true],
])('matches `git push` with %j: %s', (command, expected) => {
  expect(matchesCommand('git push', { argv: command.split(' '), cwd: '/workspace' }, SKILL)).toBe(expected);
});

test.each([
  [['nice', 'rm', 'a'], true],
  [['python3', '-c', 'os.system("rm a")'], true],
  [['python3', '-c', 'print(1)'], false],
])('reports whether the untraced %j may have run `rm a`: %s', (argv, expected) => {
  const trial = { messages: [], commands: [{ executed: [{ argv, cwd: '/', childrenTraced: false }] }] };
  expect(explainUntracedCommand('rm a', trial) !== undefined).toBe(expected);
});
