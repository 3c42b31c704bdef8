import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** Resolves `path` in BENCH_PEERS, the directory where the compared tools are installed. Undefined if it is absent. */
export function resolvePeerFile(path) {
  const file = process.env.BENCH_PEERS && join(process.env.BENCH_PEERS, 'node_modules', path);
  return file && existsSync(file) ? file : undefined;
}

/** The fastest `promptfoo eval` command: no cache, table, progress bar, sharing or update check. */
export function createPromptfooCommand(directory, config, concurrency) {
  const entry = resolvePeerFile('promptfoo/dist/src/entrypoint.js');
  const flags = ['--no-cache', '--no-table', '--no-progress-bar', '--no-share', '-j', String(concurrency)];
  const env = {
    PROMPTFOO_CONFIG_DIR: join(directory, 'promptfoo'),
    // Its debug log crashes it at the end of a long run.
    PROMPTFOO_DISABLE_DEBUG_LOG: '1',
    PROMPTFOO_DISABLE_TELEMETRY: '1',
    PROMPTFOO_DISABLE_UPDATE: '1',
    PROMPTFOO_FAILED_TEST_EXIT_CODE: '0',
  };
  return entry && { args: [entry, 'eval', '-c', config, ...flags], env };
}
