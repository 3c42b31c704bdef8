import type { AgentName } from '../../../runtime/agents/names.ts';
import type { RouteInput } from '../../../server/routes/index.ts';
import { Checkbox, createFieldBinder, Field } from '../controls.tsx';
import { useDraft } from '../storage.ts';

/** The text of each field. An empty one leaves the setting to the suite and skillgauge.yaml. */
const DEFAULT_OPTIONS = { only: '', repeats: '', agent: '', judge: '', maxCost: '', fresh: false };
export type RunOptions = typeof DEFAULT_OPTIONS;

export const useRunOptions = () => useDraft('run-options', DEFAULT_OPTIONS);

const AGENT_LABELS: Record<AgentName, string> = {
  builtin: 'Built-in',
  'claude-code': 'Claude Code',
  codex: 'Codex',
  'gemini-cli': 'Gemini CLI',
  opencode: 'OpenCode',
  pi: 'pi',
};

export function toEvalSettings({ only, repeats, agent, judge, maxCost, fresh }: RunOptions) {
  return {
    only: (only || undefined) as RouteInput<'runEval'>['only'],
    repeats: repeats ? Number(repeats) : undefined,
    agents: agent ? [agent as AgentName] : undefined,
    judge: judge.trim() || undefined,
    maxCost: maxCost ? Number(maxCost) : undefined,
    fresh,
  };
}

export function OptionFields({
  options,
  onChange,
}: {
  options: RunOptions;
  onChange(options: RunOptions): void;
}) {
  const bindField = createFieldBinder(options, onChange);
  return (
    <div class="run-options">
      <Field label="Case type">
        <select {...bindField('only')}>
          <option value="">Default</option>
          <option value="trigger">Trigger only</option>
          <option value="follow">Follow only</option>
        </select>
      </Field>
      <Field label="Repeats">
        <input type="number" min={1} max={1000} placeholder="Default" {...bindField('repeats')} />
      </Field>
      <Field label="Agent">
        <select {...bindField('agent')}>
          <option value="">Default</option>
          <AgentOptions />
        </select>
      </Field>
      <Field label="Judge">
        <input placeholder="Model id, or local" spellcheck={false} {...bindField('judge')} />
      </Field>
      <Field label="Cost limit (USD)">
        <input type="number" min={0} step="any" placeholder="None" {...bindField('maxCost')} />
      </Field>
      <Checkbox
        label="Reuse stored trials"
        checked={!options.fresh}
        onChange={(isReused) => onChange({ ...options, fresh: !isReused })}
      />
      <p class="muted small">Defaults come from the suite and from skillgauge.yaml.</p>
    </div>
  );
}

export function AgentOptions() {
  return (
    <>
      {Object.entries(AGENT_LABELS).map(([name, label]) => (
        <option key={name} value={name}>
          {label}
        </option>
      ))}
    </>
  );
}
