import { toXml } from 'xast-util-to-xml';
import { x } from 'xastscript';
import { getCaseMetric, getCaseTitle, isControl, METRICS } from '../data/case.ts';
import { CASE_KIND_NAMES, formatAgreement, formatRate, formatStoredTerm } from '../data/number-format.ts';
import type { Run, Verdict } from '../data/run.ts';
import { type ScoredCase, type SkillModelScore, scoreRun } from '../score/score.ts';
import type { Result, Summary } from '../score/summary.ts';
import { countReasons } from '../stats/counts.ts';
import { sum } from '../stats/rate.ts';
import { sanitizeLine } from './sanitize.ts';
import {
  describeReviews,
  formatResultWarning,
  formatThreshold,
  getControlWarning,
  getThresholdWarning,
  listModelWarnings,
} from './warnings.ts';

type Element = ReturnType<typeof x>;

interface Test {
  name: string;
  status: Verdict['status'];
  message?: string;
  details?: string[];
  file?: string;
  line?: number;
  ms?: number;
}

/** Renders one testsuite per skill and model, with one testcase per threshold, control and case. */
export function renderJunit(run: Run, summary: Summary, warnings: string[]): string {
  const scores = scoreRun(run);
  const suites = summary.results.map((result, index) => ({
    result,
    tests: listTests(result, scores[index] as SkillModelScore),
  }));
  const totals = computeTotals(suites.flatMap(({ tests }) => tests));
  const elements = suites.map(({ result, tests }) => createSuiteElement(result, tests, run, warnings));
  const root = x('testsuites', { name: sanitizeLine(run.id), ...totals }, indentChildren(elements, 1));
  // The library does not escape `>`, which XML forbids after `]]`.
  const xml = toXml(root, { closeEmptyElements: true }).replaceAll(']]>', ']]&gt;');
  return `<?xml version="1.0" encoding="UTF-8"?>\n${xml}\n`;
}

function listTests(result: Result, { cases }: SkillModelScore): Test[] {
  const tests = [
    ...result.thresholds.map(
      (threshold): Test => ({
        name: `threshold: ${formatThreshold(threshold)}`,
        status: threshold.status,
        message: `${getThresholdWarning(threshold)?.text}; it is ${formatRate(result[threshold.metric])}`,
      }),
    ),
    ...result.controls.map((control): Test => {
      const warning = getControlWarning(control);
      const message = warning && formatResultWarning(warning);
      return { name: formatStoredTerm(control.probe), status: control.status, message };
    }),
    ...cases.filter(({ testCase }) => !isControl(testCase)).map(createCaseTest),
  ];
  // JUnit consumers treat tests with the same name as retries.
  const nameCounts = new Map<string, number>();
  return tests.map((test) => {
    const name = sanitizeLine(test.name, 200);
    const occurrence = (nameCounts.get(name) ?? 0) + 1;
    nameCounts.set(name, occurrence);
    return { ...test, name: occurrence > 1 ? `${name} (${occurrence})` : name };
  });
}

/** A case fails if any trial fails. `unmeasured` takes precedence, as in the exit code. */
function createCaseTest({ suite, testCase, trials, baseline }: ScoredCase): Test {
  const allTrials = [...trials, ...baseline];
  const unmeasured = allTrials.filter(({ status }) => status === 'unmeasured');
  const failed = trials.filter(({ status }) => status === 'fail');
  const reasons = countReasons([...unmeasured, ...failed].map(({ reason }) => reason));
  const outcome =
    unmeasured.length > 0
      ? `unmeasured in ${unmeasured.length} of ${allTrials.length}: ${unmeasured[0]?.reason}`
      : `failed in ${failed.length} of ${trials.length}: ${reasons[0]?.reason}`;
  return {
    name: `${CASE_KIND_NAMES[getCaseMetric(testCase)]}: ${getCaseTitle(testCase)}`,
    status: unmeasured.length > 0 ? 'unmeasured' : failed.length > 0 ? 'fail' : 'pass',
    message: outcome,
    details: reasons.map(({ reason, trials }) => `${trials} × ${reason}`),
    file: suite.file,
    line: testCase.line,
    ms: sum(allTrials.map(({ trial }) => trial?.ms ?? 0)),
  };
}

function createSuiteElement(result: Result, tests: Test[], run: Run, runWarnings: string[]): Element {
  const name = sanitizeLine(`${result.skill} on ${result.model}`);
  const rates = METRICS.map((metric) => x('property', { name: metric, value: formatRate(result[metric]) }));
  const warnings = [...runWarnings, ...listModelWarnings(result).map(formatResultWarning)].map((text) =>
    x('property', { name: 'warning', value: sanitizeLine(text) }),
  );
  const reviews = [
    ...describeReviews(result),
    ...(run.judgeAgreement ? [`Judge ${run.judge?.id} ${formatAgreement(run.judgeAgreement)}`] : []),
  ].map((text) => x('property', { name: 'review', value: sanitizeLine(text) }));
  const properties = x('properties', {}, [...rates, ...warnings, ...reviews]);
  const children = indentChildren([properties, ...tests.map((test) => createTestElement(test, name))], 2);
  const timestamp = sanitizeLine(run.startedAt.slice(0, 19));
  return x('testsuite', { name, ...computeTotals(tests), timestamp }, children);
}

function createTestElement(test: Test, suite: string): Element {
  const { name, status, message = '', details = [], file, line, ms = 0 } = test;
  const failureElement = x(
    status === 'fail' ? 'failure' : 'error',
    { message: sanitizeLine(message), type: status },
    details.map((detail) => sanitizeLine(detail, 2000)).join('\n'),
  );
  return x(
    'testcase',
    { name, classname: suite, file: file && sanitizeLine(file, 1000), line, time: (ms / 1000).toFixed(3) },
    status === 'pass' ? [] : [failureElement],
  );
}

function computeTotals(tests: Test[]): Record<string, number | string> {
  return {
    tests: tests.length,
    failures: tests.filter(({ status }) => status === 'fail').length,
    errors: tests.filter(({ status }) => status === 'unmeasured').length,
    time: (sum(tests.map(({ ms = 0 }) => ms)) / 1000).toFixed(3),
  };
}

function indentChildren(children: Element[], depth: number): (Element | string)[] {
  return [...children.flatMap((child) => [`\n${'  '.repeat(depth)}`, child]), `\n${'  '.repeat(depth - 1)}`];
}
