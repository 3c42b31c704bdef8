import { posix } from 'node:path';
import { METRICS, type Metric } from '../data/case.ts';
import { formatInstructionName, formatLintRules, formatRate, METRIC_NAMES } from '../data/number-format.ts';
import type { Run, SkillRecord } from '../data/run.ts';
import type { Result, Summary } from '../score/summary.ts';
import { sanitizeLine } from './sanitize.ts';
import { findDescriptionLines } from './source-ranges.ts';
import {
  formatResultWarning,
  formatViolation,
  hasFailedThreshold,
  listResultWarnings,
  listViolatedInstructions,
} from './warnings.ts';

interface Annotation {
  level: 'error' | 'warning' | 'notice';
  file: string;
  line: number;
  endLine: number;
  title: string;
  /** For a run, each line is prefixed with a model id. */
  lines: string[];
}

/**
 * Renders workflow commands that annotate each SKILL.md. GitHub shows ten per level and step, so models share one
 * annotation per location, and errors come first. `project` is the project's path in the repository.
 */
export function renderAnnotations(run: Run, summary: Summary, warnings: string[], project = ''): string {
  const annotationsByLocation = new Map<string, Annotation>();
  for (const result of summary.results) {
    for (const annotation of listResultAnnotations(result, run.skills[result.skill] as SkillRecord)) {
      const key = JSON.stringify([annotation.file, annotation.line, annotation.title]);
      const earlier = annotationsByLocation.get(key);
      annotationsByLocation.set(key, {
        ...annotation,
        level: earlier?.level === 'error' ? 'error' : annotation.level,
        lines: [...(earlier?.lines ?? []), ...annotation.lines.map((line) => `${result.model}: ${line}`)],
      });
    }
  }
  const annotations = [...annotationsByLocation.values()].sort((a, b) => a.level.localeCompare(b.level));
  return [
    ...warnings.map((warning) => `::warning title=skillgauge::${formatMessage(warning)}\n`),
    ...annotations.map((annotation) => formatWorkflowCommand(annotation, project)),
  ].join('');
}

/** The level is `error` for what makes `eval` exit non-zero: a failed threshold or an unmeasured trial. */
function listResultAnnotations(result: Result, skill: SkillRecord): Annotation[] {
  const { file } = skill;
  const getLevel = (metric: Metric) => (hasFailedThreshold(result, metric) ? 'error' : 'warning');
  const warnings = listResultWarnings(result).map((warning): Annotation => {
    const isAdvisory =
      ['model', 'cases'].includes(warning.topic) ||
      (warning.topic === 'control' && warning.status === 'fail');
    const level = isAdvisory ? 'warning' : 'error';
    return { level, file, line: 1, endLine: 1, title: result.skill, lines: [formatResultWarning(warning)] };
  });
  const violations = listViolatedInstructions(result).map((instruction): Annotation => {
    const { line, endLine, evidence } = instruction;
    const title = `${result.skill}: ${formatInstructionName(instruction)} was violated`;
    const parts = [formatViolation(instruction), evidence[0]?.reason, formatLintRules(instruction)];
    return {
      level: getLevel('follows'),
      file,
      line,
      endLine,
      title,
      lines: [parts.filter(Boolean).join('. ')],
    };
  });
  // A follow case can fail without a violated instruction.
  const metrics = METRICS.filter((metric) => metric !== 'follows' || violations.length === 0);
  const cases = metrics.flatMap((metric): Annotation | [] => {
    const example = result.failures.find((failure) => failure.metric === metric);
    if (!example) return [];
    const rate = `${METRIC_NAMES[metric]} ${formatRate(result[metric])}`;
    const location =
      metric === 'follows'
        ? { file: example.file, line: example.line, endLine: example.line }
        : { file, ...findDescriptionLines(skill) };
    const title = `${result.skill}: a ${metric === 'follows' ? 'follow' : 'trigger'} case failed`;
    const lines = [`${rate}. On "${sanitizeLine(example.case, 80)}": ${example.reasons[0]?.reason}`];
    return { level: getLevel(metric), ...location, title, lines };
  });
  return [...violations, ...cases, ...warnings];
}

export function formatWorkflowCommand(annotation: Annotation, project: string): string {
  const { level, file, line, endLine, title, lines } = annotation;
  const path = posix.join(...[project, file].map((part) => part.replaceAll('\\', '/')));
  const properties = Object.entries({ file: path, line, endLine, title }).map(
    ([name, value]) => `${name}=${sanitizeLine(String(value), 1000).replace(/[%:,]/g, encodeURIComponent)}`,
  );
  const message = lines.map(formatMessage).join('%0A');
  return `::${level} ${properties.join(',')}::${message}\n`;
}

function formatMessage(text: string): string {
  return sanitizeLine(text, 500).replaceAll('%', '%25');
}
