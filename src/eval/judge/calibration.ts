import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeFileAtomically } from '../../runtime/files/write.ts';
import { hashJson } from '../../runtime/hash.ts';
import type { Model } from '../../runtime/models/model.ts';
import type { OperationContext } from '../data/context.ts';
import type { JudgeMethod, JudgeRecord, SelfTestResult } from '../data/run.ts';
import { readHeaders } from '../store/read.ts';
import { selfTestSchema } from '../store/run-schema.ts';
import { selfTestJudge } from './self-test.ts';

/** Runs the self-test, unless its result is cached. A model without a digest may change, so it is never cached. */
export async function calibrateJudge(
  { model, record }: { model: Model; record: JudgeRecord },
  method: JudgeMethod,
  { host, signal, emitEvent }: OperationContext,
): Promise<SelfTestResult> {
  const file = model.info.digest && join(host.cacheDir, 'judges', `${hashJson([record.key, method])}.json`);
  const cached = file && readCachedResult(file);
  if (cached) return cached;
  emitEvent({ type: 'status', message: `Running the self-test of the judge ${record.id}` });
  const result = await selfTestJudge(model, method, signal);
  if (file) writeCachedResult(file, result);
  return result;
}

function readCachedResult(file: string): SelfTestResult | undefined {
  try {
    return selfTestSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    return undefined;
  }
}

function writeCachedResult(file: string, result: SelfTestResult): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileAtomically(file, JSON.stringify(result));
  } catch {
    // With a read-only cache directory, each run repeats the self-test.
  }
}

/** The self-test results in the first of `storedRuns` that has any for this judge. They apply to reused verdicts. */
export function findStoredSelfTests(
  { key }: JudgeRecord,
  storedRuns: string[],
): SelfTestResult[] | undefined {
  return readHeaders(storedRuns).find(({ header: { judge } }) => judge?.key === key && judge.selfTests)
    ?.header.judge?.selfTests;
}
