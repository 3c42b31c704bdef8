import { useEffect, useRef } from 'preact/hooks';
import type { SkillTrials } from '../../../api/skill-trials.ts';
import type { SkillVerdicts } from '../../../api/skill-verdicts.ts';
import {
  formatInstructionName,
  METRIC_NAMES,
  pluralize,
  truncateLine,
} from '../../../eval/data/number-format.ts';
import { Alert, formatDate, Select, STATUS_ICONS } from '../../components.tsx';
import { createHref, navigateTo } from '../../location.ts';
import { RateBar } from '../../rate.tsx';
import { Conversation, OutcomeAlert } from '../../transcript.tsx';
import { useQuery } from '../client.ts';
import { Button, LinkButton } from '../controls.tsx';
import { Callout, QueryView } from '../page.tsx';
import { createRangeMapper, locateDescription } from './line-map.ts';
import { getMeasurement } from './rate-table.tsx';
import { createSelectionHref, type ResultSelection } from './trial-link.ts';
import { describeInstruction, type VerdictRow } from './verdict-rows.ts';

export interface ResultsProps {
  path: string;
  /** The editor's text, which `rows` refer to. */
  text: string;
  verdicts: SkillVerdicts;
  rows: VerdictRow[];
}

type DetailsProps = ResultsProps & { selection: ResultSelection };

/** One verdict: its reasons, its trials, and the transcript of one of them. */
export function VerdictDetails(props: DetailsProps) {
  const { path, selection } = props;
  // The previous data stays while another trial of the same verdict loads, so that the stepper keeps the focus.
  const key = [selection.run, selection.model, selection.verdict].join('\n');
  const container = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // In the one-column layout of skill.css, this pane is below the editor.
    const block = matchMedia('(max-width: 64rem)').matches ? 'start' : 'nearest';
    container.current?.firstElementChild?.scrollIntoView({ block });
  }, [key, selection.verdict ?? selection.trial]);
  useLatestRun(props);
  return (
    <div class="stack" ref={container}>
      <div class="row">
        <LinkButton small variant="quiet" href={createSelectionHref({})}>
          ← All results
        </LinkButton>
        <span class="spacer" />
        <ModelSelect {...props} />
      </div>
      <TrialQuery key={key + path} {...props} />
    </div>
  );
}

/** When a new run replaces the selected one as the latest, selects the same line's verdict in it. */
function useLatestRun({ verdicts, selection }: DetailsProps): void {
  const previousVerdicts = useRef(verdicts);
  useEffect(() => {
    const { run, model, verdict } = selection;
    const [previous, latest] = [previousVerdicts.current, verdicts].map(({ models, runs }) => {
      const measurement =
        verdict &&
        getMeasurement(
          models.find(({ id }) => id === model),
          verdict,
        );
      return measurement ? { run: measurement.run, source: runs[measurement.run]?.source ?? '' } : undefined;
    });
    previousVerdicts.current = verdicts;
    if (previous?.run !== run || !latest || latest.run === run) return;
    const newVerdict =
      typeof verdict === 'number'
        ? createRangeMapper(previous.source, latest.source)({ line: verdict, endLine: verdict })?.line
        : verdict;
    navigateTo(createSelectionHref(newVerdict ? { run: latest.run, model, verdict: newVerdict } : {}), {
      replace: true,
    });
  }, [verdicts]);
}

/** Switches to another model's verdict on the same line or metric. */
function ModelSelect({ verdicts, rows, selection: { run, model, verdict } }: DetailsProps) {
  const row = rows.find(({ cells }) => cells.some((cell) => cell.run === run && cell.verdict === verdict));
  const options =
    typeof verdict === 'string'
      ? verdicts.models.flatMap((other) => {
          const measurement = getMeasurement(other, verdict);
          return measurement ? { run: measurement.run, model: other.id, verdict, icon: '' } : [];
        })
      : (row?.cells ?? []);
  const selectedIndex = options.findIndex((option) => option.model === model && option.run === run);
  if (options.length < 2 || selectedIndex < 0) return <b>{model}</b>;
  return (
    <Select
      label="Model"
      options={options.map((option) => `${option.icon} ${option.model}`.trim())}
      selectedIndex={selectedIndex}
      onSelect={(index) => navigateTo(createSelectionHref(options[index] ?? {}))}
    />
  );
}

function TrialQuery({ path, text, selection }: DetailsProps) {
  const query = useQuery(
    'readSkillTrials',
    { path, ...selection },
    { kinds: ['runs', 'settings'], keepPrevious: true },
  );
  return (
    <QueryView query={query}>
      {(data) => (
        <>
          <VerdictSummary data={data} text={text} verdict={selection.verdict} />
          <TrialView data={data} selection={selection} />
        </>
      )}
    </QueryView>
  );
}

function VerdictSummary({
  data,
  text,
  verdict,
}: {
  data: SkillTrials;
  text: string;
  verdict: ResultSelection['verdict'];
}) {
  const { result, source } = data;
  const staleNotice = <Callout tone="warn">Stale: edited after this run. Run again to measure it.</Callout>;
  if (typeof verdict === 'string') {
    const isStale = verdict === 'follows' ? source !== text : locateDescription(source, text).isStale;
    return (
      <>
        <h2 class="visually-hidden">{METRIC_NAMES[verdict]}</h2>
        <RateBar
          metric={verdict}
          rate={result[verdict]}
          unmeasured={result.trialCounts[verdict].unmeasured}
        />
        {isStale && staleNotice}
      </>
    );
  }
  const instruction = result.instructions.find(({ line }) => line === verdict);
  if (!instruction) return null;
  const { tone, icon, description } = describeInstruction(instruction);
  const range = createRangeMapper(source, text)(instruction);
  const [summary, reason] = description.split(/: (.*)/s);
  return (
    <div>
      <h2>
        <span class="skill-sentence">
          {formatInstructionName({ ...instruction, line: range?.line ?? instruction.line })}
        </span>{' '}
        <span class={`chip ${tone}`}>
          {icon} {summary}
        </span>
      </h2>
      <blockquote class="skill-quote" dir="auto">
        {instruction.text}
      </blockquote>
      {(range?.isStale ?? true) && staleNotice}
      {reason && !instruction.notChecked && <p class="muted skill-sentence">{reason}.</p>}
      {instruction.evidence.map(({ reason, trials }) => (
        <Alert key={reason} status="fail" label={`✗ ${pluralize(trials, 'trial')}`}>
          {reason}
        </Alert>
      ))}
      {instruction.notChecked?.map(({ reason, trials }) => (
        <Alert key={reason} label={`? ${pluralize(trials, 'trial')} not checked`}>
          {reason}
        </Alert>
      ))}
    </div>
  );
}

function TrialView({ data, selection }: { data: SkillTrials; selection: ResultSelection }) {
  const { label, startedAt, trials, selected, transcript } = data;
  if (!selected) return <p class="muted">This run has no such trial.</p>;
  const index = trials.findIndex(({ id }) => id === selected.id);
  const selectTrial = (trialIndex: number): void =>
    navigateTo(createSelectionHref({ ...selection, trial: trials.at(trialIndex % trials.length)?.id }), {
      replace: true,
    });
  const options = trials.map(
    ({ outcome, title, repeat }) =>
      `${STATUS_ICONS[outcome]} ${truncateLine(title, 80)} · trial ${repeat + 1}`,
  );
  const runHref = createHref('runs', {
    run: selection.run,
    open: 'case',
    of: label,
    on: selection.model,
    item: selected.caseId,
  });
  return (
    <article class="skill-trial" aria-label="Trial">
      <div class="stepper">
        <Select label="Trial" options={options} selectedIndex={index} onSelect={selectTrial} />
        <span class="muted small">
          {index + 1} of {trials.length}
        </span>
        <Button aria-label="Previous trial" onClick={() => selectTrial(index - 1)}>
          ←
        </Button>
        <Button aria-label="Next trial" onClick={() => selectTrial(index + 1)}>
          →
        </Button>
      </div>
      <OutcomeAlert status={selected.status} reason={selected.reason} />
      {transcript && <Conversation transcript={transcript} />}
      <p class="muted small">
        {selected.location && `${selected.location} · `}
        <a href={runHref}>Open in the run of {formatDate(startedAt)}</a>
      </p>
    </article>
  );
}
