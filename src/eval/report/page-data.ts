import type { Message, Usage } from '../../runtime/models/model.ts';
import type { JudgedStatement } from '../checks/judged.ts';
import type { Compared } from '../compare/compare.ts';
import type { Metric } from '../data/case.ts';
import type { JudgeAgreement, ReviewEffect } from '../data/review.ts';
import type { ModelRecord, Verdict } from '../data/run.ts';
import type { Routing } from '../score/routing.ts';
import type { Result } from '../score/summary.ts';
import type { Rate } from '../stats/rate.ts';

// The JSON embedded in a page. Metrics are precomputed: the browser only filters and renders.

export interface TrialRow extends Pick<Verdict, 'status' | 'reason'> {
  /** Absent if the run stopped before this trial. */
  transcriptIndex?: number;
  /** The first skill loaded, or null for none. Set only on a measured trigger trial. */
  loadedSkill?: string | null;
  repaired?: boolean;
  /** The distinct effects of the user's reviews. Absent if there is none. */
  reviews?: ReviewEffect[];
  /** The start lines of the followed and the violated instructions. */
  followedLines?: number[];
  violatedLines?: number[];
}

export interface CaseRow {
  skill: string;
  id: string;
  kind: Metric | 'control';
  title: string;
  /** Absent if it equals `title`. */
  prompt?: string;
  location: string;
  /** Null if no specific skill is expected. Set only on a case that counts for routing. */
  expectedSkill?: string | null;
  /** The trials of each of the page's `sides`. */
  trials: TrialRow[][];
}

/** The judged statements of one trial. `run`, `trialKey` and `transcript` identify the trial for a review. */
export interface Judgement {
  run: string;
  trialKey: string;
  transcript: string;
  judge?: string;
  agreement?: JudgeAgreement;
  statements: JudgedStatement[];
}

export interface Transcript {
  messages: Message[];
  files: { path: string; text: string }[];
  /** The HTTP requests, each shown after the message at `messageIndex`. */
  requests?: { messageIndex: number; title: string; text: string; unmatched?: true }[];
  usage: Usage;
  ms: number;
  reusedFrom?: string;
  judgement?: Judgement;
}

export interface CaseTable {
  /** The column names: models, their baselines, or the models of two runs. */
  sides: string[];
  cases: CaseRow[];
  /** On a run page, `sides` lists these models and then their baselines, in the same order. */
  models?: unknown[];
}

/** Consecutive lines of a SKILL.md: one instruction, the description, or the text between them. */
export interface SourceRange {
  line: number;
  text: string;
  kind: 'instruction' | 'description' | 'other';
}

export interface Notice {
  subject?: string;
  /** Defaults to `unmeasured`. */
  status?: Verdict['status'];
  text: string;
}

export type TrialCounts = Record<Metric, { planned: number; unmeasured: number }>;

export interface RunPage extends CaseTable {
  kind: 'run';
  id: string;
  startedAt: string;
  trials: number;
  warnings: string[];
  models: Pick<ModelRecord, 'id' | 'local' | 'price' | 'protocol'>[];
  skills: { label: string; file: string; sourceRanges: SourceRange[] }[];
  /** `trialCounts` excludes the baseline. */
  results: (Omit<Result, 'failures'> & { stepErrors: string; trialCounts: TrialCounts })[];
  notices: Notice[];
  routing: (Routing & { axes: Record<'meant' | 'took', (string | null)[]> })[];
  judge?: { id: string; agreement?: JudgeAgreement };
  method: string[];
}

export interface HistoryPoint {
  run: string;
  startedAt: string;
  /** Whether the skill's files differ from those of the previous point. */
  edited: boolean;
  results: ({ model: string; unmeasured: number; trialCounts: TrialCounts } & Record<Metric, Rate | null>)[];
}

export interface SkillHistory {
  skill: string;
  /** Sorted oldest first. */
  points: HistoryPoint[];
  /** Whether a stored run of the skill is omitted because of its age. */
  hasOlderRuns: boolean;
}

export interface History {
  skills: SkillHistory[];
  /** The error message of each unreadable run. */
  skipped: string[];
}

export interface ComparePage extends CaseTable, Compared {
  kind: 'compare';
  /** The indexes in `sides` of each comparison's earlier and later side. */
  pairs: [number, number][];
  /** The warnings about each side's measurement, such as a failed control. */
  notices: Notice[];
  omissions: Notice[];
  tuningNotices: { subject: string; text: string }[];
  reviewNotices: Notice[];
  history: History;
}

export type ReportPage = RunPage | ComparePage;

/** `TrialRow.transcriptIndex` in `page` is an index of `transcripts`. */
export interface PageData<Page extends ReportPage> {
  page: Page;
  transcripts: Transcript[];
}
