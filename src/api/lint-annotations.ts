import { relative } from 'node:path';
import { formatWorkflowCommand } from '../eval/report/github.ts';
import { type Host, readEnv } from '../runtime/host.ts';
import type { LintResult } from './lint.ts';

/** One GitHub workflow command per finding. Paths are relative to `GITHUB_WORKSPACE`, else to `host.cwd`. */
export function renderLintAnnotations({ diagnostics }: LintResult, { host }: { host: Host }): string {
  const root = readEnv(host, 'GITHUB_WORKSPACE') || host.cwd;
  return diagnostics
    .map(({ file, line, severity, rule, message, fix }) => {
      const level = severity === 'info' ? 'notice' : severity;
      const location = { file: relative(root, file), line, endLine: line };
      return formatWorkflowCommand({ level, ...location, title: rule, lines: [message, `fix: ${fix}`] }, '');
    })
    .join('');
}
