import type { ConversationEvent } from '../../../api/conversation.ts';
import type { PlaygroundEvent, PlaygroundOutcome } from '../../../api/playground.ts';
import { formatUsage, pluralize } from '../../../eval/data/number-format.ts';
import { describeActivity, listEntries } from '../chat/entries.ts';
import { ActivityLine, EntryList } from '../chat/entry-list.tsx';
import { Badge } from '../controls.tsx';
import { SaveCase } from './save-case.tsx';

interface ModelResult {
  model: string;
  events: ConversationEvent[];
  outcome?: PlaygroundOutcome;
  loadedSkills: string[];
}

interface ResultsProps {
  input: { prompt: string; models: string[]; skill?: string };
  events: PlaygroundEvent[];
  isRunning: boolean;
}

const END_NOTICES: Record<string, string | undefined> = {
  steps: 'The turn reached its step limit.',
  length: 'The reply reached its length limit.',
  overflow: 'The model filled its context.',
  refusal: 'The model refused.',
  malformed: 'The model wrote a tool call that cannot be parsed.',
};

export function Results({ input, events, isRunning }: ResultsProps) {
  const skillNames = events.find((event) => event.type === 'offered')?.skillNames ?? [];
  const results = [...new Set(input.models)].map((model) => collectResult(model, events));
  const loads = Map.groupBy(
    results.flatMap(({ loadedSkills }) => loadedSkills),
    (name) => name,
  );
  const loadedSkills = [...loads].sort(([, a], [, b]) => b.length - a.length).map(([name]) => name);
  const labels = Map.groupBy(results, (result) => getStatus(result, isRunning).label);
  return (
    <>
      <div class="playground-summary">
        <h2 dir="auto">{input.prompt}</h2>
        <p class="row muted">
          {[
            `${pluralize(skillNames.length, 'skill')} offered`,
            ...[...labels].map(([label, group]) => `${label}: ${group.length} of ${results.length}`),
          ].map((text) => (
            <span key={text}>{text}</span>
          ))}
        </p>
      </div>
      <SaveCase
        prompt={input.prompt}
        skillNames={skillNames.toSorted()}
        loadedSkills={loadedSkills}
        defaultSkill={input.skill && skillNames[0]}
      />
      <div class="playground-grid">
        {results.map((result) => (
          <ModelCard key={result.model} result={result} isRunning={isRunning} />
        ))}
      </div>
    </>
  );
}

function collectResult(model: string, jobEvents: PlaygroundEvent[]): ModelResult {
  const modelEvents = jobEvents.filter((event) => 'model' in event && event.model === model);
  const events = modelEvents.flatMap((event) => (event.type === 'transcript' ? event.event : []));
  const outcome = modelEvents.find((event) => event.type === 'outcome')?.outcome;
  const liveLoads = events.flatMap((event) => (event.type === 'result' && event.skillName) || []);
  return {
    model,
    events,
    outcome,
    loadedSkills: [...new Set([...liveLoads, ...(outcome?.loadedSkills ?? [])])],
  };
}

function getStatus({ outcome, loadedSkills }: ModelResult, isRunning: boolean) {
  if (loadedSkills.length > 0) return { tone: 'info' as const, label: `Loaded ${loadedSkills.join(', ')}` };
  if (outcome?.error) return { tone: 'fail' as const, label: 'Failed' };
  return { label: outcome ? 'No skill loaded' : isRunning ? 'Running' : 'Cancelled' };
}

function ModelCard({ result, isRunning }: { result: ModelResult; isRunning: boolean }) {
  const { model, events, outcome } = result;
  const { tone, label } = getStatus(result, isRunning);
  const isActive = isRunning && !outcome;
  const notice = END_NOTICES[outcome?.end ?? ''];
  const endEvents: ConversationEvent[] = isActive ? [] : [{ type: 'end', isCancelled: !outcome }];
  if (outcome?.error) endEvents.push({ type: 'error', text: outcome.error });
  else if (notice) endEvents.push({ type: 'notice', text: notice });
  return (
    <section class="card playground-card" aria-label={model}>
      <header>
        <h3>{model}</h3>
        <Badge tone={tone}>{label}</Badge>
      </header>
      <div class="playground-transcript">
        <EntryList entries={listEntries([...events, ...endEvents])} />
        {isActive && <ActivityLine text={describeActivity(events)} />}
      </div>
      {outcome?.usage && outcome.usage.input > 0 && (
        <footer class="muted small">
          {((outcome.ms ?? 0) / 1000).toFixed(1)} s · {formatUsage(outcome.usage)}
          {outcome.costText && ` · ${outcome.costText}`}
        </footer>
      )}
    </section>
  );
}
