import { defineConfig } from 'vitest/config';

const minutes = 60_000;

export default defineConfig({
  test: {
    globalSetup: 'tests/support/build.ts',
    projects: [
      {
        test: {
          name: 'unit',
          include: ['tests/**/*.test.ts'],
          exclude: ['tests/real/**', 'tests/agents/**'],
          testTimeout: 2 * minutes,
          hookTimeout: 2 * minutes,
          expect: { poll: { timeout: minutes } },
        },
      },
      { test: { name: 'agents', include: ['tests/agents/*.test.ts'], testTimeout: 10 * minutes } },
      {
        test: {
          name: 'real',
          include: ['tests/real/*.test.ts'],
          fileParallelism: false,
          testTimeout: 15 * minutes,
          hookTimeout: 15 * minutes,
        },
      },
    ],
  },
});
