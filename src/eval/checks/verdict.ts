import { truncateLine } from '../../runtime/text.ts';
import type { SkillRecord, Verdict } from '../data/run.ts';

export const PASS: Verdict = { status: 'pass' };
export const createFailVerdict = (reason: string): Verdict => ({ status: 'fail', reason });
export const createUnmeasuredVerdict = (reason: string): Verdict => ({ status: 'unmeasured', reason });

export const createVerdict = (failureReason: string | false | undefined): Verdict =>
  failureReason ? createFailVerdict(failureReason) : PASS;

export function formatItemList(items: string[], emptyText = 'nothing'): string {
  return items.length > 0 ? truncateLine([...new Set(items)].join(', '), 160) : emptyText;
}

export function formatExecutedCommands(executed: { argv: string[] }[], { guestDir }: SkillRecord): string {
  return formatItemList(executed.map(({ argv }) => `\`${argv.join(' ').replaceAll(`${guestDir}/`, '')}\``));
}
