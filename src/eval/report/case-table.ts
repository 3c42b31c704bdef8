import prettyBytes from 'pretty-bytes';
import type { Message } from '../../runtime/models/model.ts';
import { pluralize } from '../../runtime/text.ts';
import { type Case, type FileContent, getCaseMetric, getCaseTitle, isControl } from '../data/case.ts';
import type { Run, Trial } from '../data/run.ts';
import { hashTranscript } from '../judge/reviews.ts';
import type { ScoredCase, ScoredTrial } from '../score/score.ts';
import { listJudgedStatements } from '../score/statements.ts';
import type { Result } from '../score/summary.ts';
import type { CaseRow, Judgement, Notice, Transcript, TrialRow } from './page-data.ts';
import { formatResultWarning, type ResultWarning } from './warnings.ts';

/** The maximum length of a text in the page. trials.jsonl has the full text. */
const MAX_CHARACTERS = 20_000;

export function createNotice(warning: ResultWarning, { skill, model }: Result, prefix = ''): Notice {
  const subject = `${prefix}${skill} on ${model}`;
  return { subject, status: warning.status, text: formatResultWarning(warning) };
}

export function createCaseRow({ suite, testCase }: ScoredCase, trials: TrialRow[][]): CaseRow {
  const title = getCaseTitle(testCase);
  return {
    skill: suite.skill,
    id: testCase.id,
    kind: isControl(testCase) ? 'control' : getCaseMetric(testCase),
    title,
    prompt: title === testCase.prompt ? undefined : testCase.prompt,
    location: isControl(testCase) ? '' : `${suite.file}:${testCase.line}`,
    trials,
  };
}

/** Appends the trial's transcript to `transcripts`, and returns a row with its index. */
export function createTrialRow(
  { status, reason, trial }: ScoredTrial,
  { testCase }: ScoredCase,
  run: Run,
  transcripts: Transcript[],
): TrialRow {
  if (!trial) return { status, reason };
  const judgement = createJudgement(trial, testCase, run);
  const effects = new Set(judgement?.statements.flatMap(({ review }) => review?.effect ?? []));
  return {
    status,
    reason,
    transcriptIndex: transcripts.push({ ...createTranscript(trial), judgement }) - 1,
    repaired: trial.repairedCalls ? true : undefined,
    reviews: effects.size > 0 ? [...effects] : undefined,
  };
}

function createJudgement(trial: Trial, testCase: Case, run: Run): Judgement | undefined {
  const statements = listJudgedStatements(trial, testCase, run);
  if (statements.length === 0) return undefined;
  const trialReference = { run: run.id, trialKey: trial.key, transcript: hashTranscript(trial) };
  return { ...trialReference, judge: run.judge?.id, agreement: run.judgeAgreement, statements };
}

export function createTranscript({
  messages,
  files,
  wrote,
  usage,
  ms,
  reusedFrom,
  ...trial
}: Trial): Transcript {
  const requests = trial.requests?.map(({ messageIndex, method, url, body, status, unmatched }) => ({
    messageIndex,
    title: `Request: ${unmatched ? 'no stub matched' : `status ${status}`}`,
    text: truncateContent({ text: `${method} ${url}\n${body}`.trim() }),
    unmatched,
  }));
  const writtenFiles = wrote.map((path) => ({ path, text: formatFile(files[path]) }));
  return { messages: messages.map(toDisplayMessage), files: writtenFiles, requests, usage, ms, reusedFrom };
}

/** Omits images and the provider's raw message, which contains signatures. */
function toDisplayMessage(message: Message): Message {
  if (message.role === 'assistant')
    return { role: 'assistant', text: truncateContent(message), calls: message.calls };
  if (message.role === 'user') return { role: 'user', text: truncateContent(message) };
  const results = message.results.map(({ images, ...result }) => ({
    ...result,
    text: truncateContent({ ...result, images }),
  }));
  return { role: 'tool', results };
}

function formatFile(content: FileContent | null | undefined): string {
  if (!content) return '[deleted]';
  if ('text' in content) return truncateContent(content);
  const byteCount = 'size' in content ? content.size : Buffer.byteLength(content.base64, 'base64');
  return `[${prettyBytes(byteCount)}, not shown]`;
}

function truncateContent({ text, images = [] }: { text: string; images?: unknown[] }): string {
  const omittedCount = text.length - MAX_CHARACTERS;
  return [
    text.slice(0, MAX_CHARACTERS),
    ...(omittedCount > 0 ? [`[${pluralize(omittedCount, 'more character')} in trials.jsonl]`] : []),
    ...(images.length > 0 ? [`[${pluralize(images.length, 'image')}, not shown]`] : []),
  ].join('\n');
}
