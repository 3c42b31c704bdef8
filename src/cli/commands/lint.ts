import { runLint } from '../../api/lint.ts';
import type { AgentName } from '../../authoring/agents.ts';
import type { FixOptions } from '../../authoring/lint/targets.ts';
import { InputError } from '../../runtime/errors.ts';
import type { Io } from '../io.ts';
import { renderLintReport } from '../views/lint.ts';

interface LintFlags {
  fix?: boolean;
  for?: AgentName[];
  rule?: string[];
  context?: number;
  strict?: boolean;
  json?: boolean;
  format?: 'text' | 'json' | 'github';
  dryRun?: boolean;
}

export async function runLintCommand(targets: string[], flags: LintFlags, io: Io): Promise<void> {
  const { format = flags.json ? 'json' : 'text', dryRun } = flags;
  if (dryRun && !flags.fix) throw new InputError('bad-usage', '--dry-run needs --fix.');
  const settings = (flags.rule ?? []).map((setting) => {
    const [name = '', level = ''] = setting.split(/\s*=\s*/);
    return [name, level === 'warn' ? 'warning' : level];
  });
  const input = {
    targets,
    rules: Object.fromEntries(settings),
    agents: flags.for,
    contextTokens: flags.context,
    strict: flags.strict,
    dryRun,
    ...(flags.fix && (await createFixOptions(format === 'json', io))),
  };
  const result = await runLint(input, { host: io.host, signal: input.signal });
  const { diagnostics, skills, fixed, edits, exitCode } = result;
  if (format === 'github' && diagnostics.length > 0)
    io.printVerbatim(
      (await import('../../api/lint-annotations.ts')).renderLintAnnotations(result, io).trimEnd(),
    );
  if (format === 'json') io.printJson({ diagnostics, skills, fixed, edits });
  else io.printStyled(renderLintReport(result, io));
  if (dryRun) io.printStderr('No file was changed. Omit --dry-run to apply the fixes.');
  io.setExitCode(exitCode);
}

async function createFixOptions(json: boolean, io: Io): Promise<FixOptions> {
  const { printWrittenFile } = await import('../views/edit.ts');
  const { colorizeDiff } = await import('../views/comparison.ts');
  return {
    fix: true,
    signal: io.getInterruptSignal(),
    onDiff: (diff) => !json && diff && io.printStyled(`${colorizeDiff(diff, io.colors)}\n`),
    onWritten: (edit) => printWrittenFile(edit, io),
  };
}
