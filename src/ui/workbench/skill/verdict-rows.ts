import type { Measurement, SkillVerdicts } from '../../../api/skill-verdicts.ts';
import { formatRate, METRIC_NAMES, roundPercent } from '../../../eval/data/number-format.ts';
import type { InstructionResult } from '../../../eval/score/steps/results.ts';
import { getTone } from '../../rate.tsx';
import { createRangeMapper, locateDescription, type MappedRange } from './line-map.ts';
import type { ResultSelection } from './trial-link.ts';

export interface VerdictText {
  tone: string;
  icon: string;
  /** Follows `icon` where there is room. */
  name?: string;
  /** Follows `icon` always. */
  value?: string;
  description: string;
}

/** One model's verdict on one instruction, or one of its rates for the description. */
export interface VerdictCell extends ResultSelection, VerdictText {
  isStale: boolean;
}

/** The verdicts that start on one line of the edited text. */
export interface VerdictRow extends Omit<MappedRange, 'isStale'> {
  cells: VerdictCell[];
}

export const VERDICT_ICONS: Record<string, string> = { pass: '✓', fail: '✗', moderate: '!', unmeasured: '?' };
const TRIGGER_METRICS = { fires: 'fires', falseFires: 'false' } as const;

/** Whether `text`, another file of the skill, its cases or a competitor has changed since `measurement`. */
export function isMeasurementStale(
  measurement: Measurement | undefined,
  { runs }: SkillVerdicts,
  text: string,
): boolean {
  const run = measurement && runs[measurement.run];
  return run !== undefined && (run.staleness !== undefined || run.source !== text);
}

/** Places each verdict at its line in `text`. The verdict of a deleted line is omitted. */
export function createVerdictRows({ models, runs }: SkillVerdicts, text: string): VerdictRow[] {
  const rowsByLine = new Map<number, VerdictRow>();
  function addCell({ line, endLine, isStale }: MappedRange, cell: Omit<VerdictCell, 'isStale'>): void {
    const row = rowsByLine.get(line) ?? { line, endLine, cells: [] };
    rowsByLine.set(line, { ...row, cells: [...row.cells, { ...cell, isStale }] });
  }
  const getSource = ({ run }: Measurement): string => runs[run]?.source ?? '';
  const sources = new Set(Object.values(runs).map(({ source }) => source));
  const mappers = new Map([...sources].map((source) => [source, createRangeMapper(source, text)]));

  for (const { id: model, trigger, follow } of models) {
    for (const metric of ['fires', 'falseFires'] as const) {
      if (!trigger?.result.trialCounts[metric].planned) continue;
      const cell = { run: trigger.run, model, verdict: metric, ...describeRate(trigger, metric) };
      addCell(locateDescription(getSource(trigger), text), cell);
    }
    if (!follow) continue;
    for (const instruction of follow.result.instructions) {
      const range = mappers.get(getSource(follow))?.(instruction);
      const cell = { run: follow.run, model, verdict: instruction.line, ...describeInstruction(instruction) };
      if (range) addCell(range, cell);
    }
  }
  return [...rowsByLine.values()].sort((a, b) => a.line - b.line);
}

function describeRate({ result }: Measurement, metric: keyof typeof TRIGGER_METRICS): VerdictText {
  const rate = result[metric];
  const tone = rate ? getTone(metric, rate, result.trialCounts[metric].unmeasured) : 'unmeasured';
  return {
    tone,
    icon: VERDICT_ICONS[tone] ?? '',
    name: TRIGGER_METRICS[metric],
    value: rate ? `${roundPercent(rate.rate)}%` : undefined,
    description: `${METRIC_NAMES[metric]} ${rate ? formatRate(rate) : 'unmeasured'}`,
  };
}

export function describeInstruction({
  status,
  followed,
  broken,
  notChecked,
}: InstructionResult): VerdictText {
  const total = followed + broken;
  if (status === 'broken')
    return {
      tone: 'fail',
      icon: '✗',
      value: `${broken}/${total}`,
      description: `violated ${broken} of ${total}`,
    };
  if (status === 'followed')
    return {
      tone: 'pass',
      icon: '✓',
      name: `${total}/${total}`,
      description: `followed ${total} of ${total}`,
    };
  if (status === 'never-exercised')
    return { tone: 'neutral', icon: '–', description: 'never exercised: no trial reached it' };
  const reason = notChecked?.[0]?.reason ?? 'no check of a case covers it';
  return { tone: 'neutral', icon: '?', description: `not checked: ${reason}` };
}

export const formatCell = ({ model, description, isStale }: VerdictCell): string =>
  `${model}: ${isStale ? `stale, edited since the run (was ${description})` : description}`;
