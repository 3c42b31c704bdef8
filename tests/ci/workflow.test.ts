import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { CLI_PATH } from '../support/cli.ts';
import { writeProject } from '../support/project.ts';
import { SUITE, startOllamaFixture } from './support.ts';

const { jobs } = parse(readFileSync(join(import.meta.dirname, '../../docs/examples/shards.yml'), 'utf8'));
const listScripts = ({ steps }) => steps.flatMap(({ run }) => (run?.includes('skillgauge') ? run : []));
const createCheckout = () =>
  writeProject(SUITE, { 'skillgauge.yaml': 'models: ollama/m\nthresholds: { follows: 1 }' });

test("the documented workflow's commands work, with each job in a separate checkout", async () => {
  const reportCwd = createCheckout();
  const { env } = await startOllamaFixture(reportCwd);
  const runStep = (cwd, script) =>
    execa(
      'bash',
      ['-ec', script.replaceAll('npx --no -- skillgauge', `"${process.execPath}" "${CLI_PATH}"`)],
      {
        cwd,
        reject: false,
        extendEnv: false,
        env: { ...env, PATH: process.env.PATH, HOME: cwd, GITHUB_STEP_SUMMARY: 'summary.md' },
      },
    );

  const shards = jobs.eval.strategy.matrix.shard;
  for (const shard of shards) {
    const cwd = createCheckout();
    const [lint, script] = listScripts(jobs.eval);
    expect(await runStep(cwd, lint)).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('2 skills'),
    });
    const shardScript = script
      .replace('${{ matrix.shard }}', shard)
      .replace('${{ strategy.job-total }}', shards.length);
    expect((await runStep(cwd, shardScript)).exitCode).toBe(0);
    cpSync(join(cwd, 'reports'), join(reportCwd, 'shards'), { recursive: true });
  }

  const [merge, report] = listScripts(jobs.report);
  const merged = await runStep(reportCwd, merge);
  expect(merged.exitCode).toBe(1);
  expect(existsSync(join(reportCwd, /^Report: (.*)/m.exec(merged.stdout)[1]))).toBe(true);
  expect(await runStep(reportCwd, report)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('file=skills/ship/SKILL.md,line=6'),
  });
  expect(readFileSync(join(reportCwd, 'summary.md'), 'utf8')).toContain('ollama/m');
  expect(readFileSync(join(reportCwd, 'merged/junit.xml'), 'utf8')).toContain('<failure');
});
