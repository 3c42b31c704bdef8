import { resolveRevision } from '../../api/against.ts';
import { type EvalInput, planEval } from '../../api/evaluate.ts';
import { applyLogin } from '../../api/login.ts';
import { sum } from '../../eval/stats/rate.ts';
import { InputError } from '../../runtime/errors.ts';
import { pluralize } from '../../runtime/text.ts';
import { runOperation } from '../context.ts';
import { askConfirmation, type Io } from '../io.ts';
import type { EvalFlags } from './eval-options.ts';

/** Returns the input for `--use-login`, once the user has approved the number of launches. */
export async function approveLogin(
  input: EvalInput,
  { dryRun, offline, yes }: EvalFlags,
  io: Io,
): Promise<EvalInput> {
  const needsLogin = !dryRun && !offline;
  const loginInput = await runOperation(applyLogin, { ...input, needsLogin }, io);
  if (!needsLogin) return loginInput;
  // The run itself prints the warnings about the suites.
  const { plan } = await runOperation(planEval, loginInput, { ...io, printStderr: () => undefined });
  const hasBaseRun = input.against && resolveRevision(input.against, input.reports, io.host);
  const launchCount = sum(plan.map(({ trials }) => trials)) * (hasBaseRun ? 2 : 1);
  io.printStderr(
    `This starts your signed-in Claude Code up to ${pluralize(launchCount, 'time')}, outside the sandbox, with Skill as its only tool. ` +
      "Each launch counts against your plan's usage limits, under your agreement with Anthropic.",
  );
  if (yes || (await askConfirmation(io, 'Continue?'))) return loginInput;
  throw new InputError(
    'not-approved',
    'The use of your login was not approved.',
    'Pass --yes to approve it.',
  );
}
