import { pluralize } from '../../runtime/text.ts';
import type { SelfTestResult } from './run.ts';

export function formatSelfTest({ method, statements, correct, falsePasses }: SelfTestResult): string {
  return `${correct} of ${pluralize(statements, 'verdict')} correct by ${method}, ${falsePasses} false ${falsePasses === 1 ? 'pass' : 'passes'}`;
}
