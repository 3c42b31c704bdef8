import { useState } from 'preact/hooks';
import type { RunEntry } from '../../../api/run-index.ts';
import { Select } from '../../components.tsx';
import { createHref, useParam } from '../../location.ts';
import { callRoute, useAction, useQuery } from '../client.ts';
import { Button, Dialog, Field, LinkButton } from '../controls.tsx';

export interface RunPair {
  /** A run's id or label. */
  run: string;
  /** The earlier run of a comparison. */
  against?: string;
}

function useRunEntries() {
  const { data: entries = [], refetch } = useQuery('listRunEntries', { all: true }, { kinds: ['runs'] });
  const findEntry = (name: string) => entries.find(({ id, labels }) => id === name || labels.includes(name));
  return { entries, findEntry, refetch };
}

/** The labels of a run, and links to its comparisons and history. */
export function RunActions({ run }: { run: string }) {
  const { entries, findEntry, refetch } = useRunEntries();
  const [isEditing, setIsEditing] = useState(false);
  const entry = findEntry(run);
  if (!entry || entry.error) return null;
  const { id, labels, skills, models } = entry;
  // The runs of `tune` and `eval --prompt` are in subdirectories, and have no labels.
  const isEval = (other: RunEntry): boolean => !/[/\\]/.test(other.id);
  const previous = entries
    .slice(entries.indexOf(entry) + 1)
    .find((other) => isEval(other) && other.skills.some((skill) => skills.includes(skill)));
  return (
    <>
      {isEval(entry) && (
        <Button onClick={() => setIsEditing(true)}>
          {labels.length > 0 ? `Labels: ${labels.join(', ')}` : 'Add label'}
        </Button>
      )}
      {skills.length === 1 && (
        <LinkButton href={createHref('runs', { history: skills[0] })}>History</LinkButton>
      )}
      {models.length > 1 && (
        <LinkButton
          href={createHref('runs', { run: id, against: id, earlierModel: models[0], laterModel: models[1] })}
        >
          Compare models
        </LinkButton>
      )}
      {previous && (
        <LinkButton href={createHref('runs', { run: id, against: previous.id })}>
          Compare with previous
        </LinkButton>
      )}
      {isEditing && <LabelDialog entry={entry} onChange={refetch} onClose={() => setIsEditing(false)} />}
    </>
  );
}

function LabelDialog({ entry, onChange, onClose }: { entry: RunEntry; onChange(): void; onClose(): void }) {
  const [label, setLabel] = useState('');
  const update = useAction(async (request: Promise<unknown>) => {
    await request;
    onChange();
    onClose();
  });
  return (
    <Dialog
      title="Labels"
      onClose={onClose}
      onSubmit={() => update.run(callRoute('labelRun', { run: entry.id, label: label.trim() }))}
      actions={
        <Button type="submit" variant="primary" isPending={update.isPending}>
          Add
        </Button>
      }
    >
      <Field
        label="New label"
        hint="Every command accepts a label in place of a run’s id, and pruning keeps a labelled run."
        error={update.error && `${update.error.message} ${update.error.hint ?? ''}`}
      >
        <input value={label} placeholder="v1.2" onInput={(event) => setLabel(event.currentTarget.value)} />
      </Field>
      {entry.labels.length > 0 && (
        <div class="row">
          {entry.labels.map((name) => (
            <Button
              key={name}
              small
              variant="danger"
              onClick={() => update.run(callRoute('removeLabel', { label: name }))}
            >
              Remove {name}
            </Button>
          ))}
        </div>
      )}
    </Dialog>
  );
}

/** Links to both runs, and the model of each side. */
export function ComparisonTools({ run, against }: Required<RunPair>) {
  const { findEntry } = useRunEntries();
  const [[earlierModel], [laterModel]] = [useParam('earlierModel'), useParam('laterModel')];
  return (
    <div class="row">
      <a href={createHref('runs', { run: against })}>Earlier run</a>
      <ModelSelect label="Model of the earlier run" param="earlierModel" entry={findEntry(against)} />
      <span aria-hidden="true">→</span>
      <a href={createHref('runs', { run })}>Later run</a>
      <ModelSelect label="Model of the later run" param="laterModel" entry={findEntry(run)} />
      <LinkButton
        variant="quiet"
        href={createHref('runs', {
          run: against,
          against: run,
          earlierModel: laterModel,
          laterModel: earlierModel,
        })}
      >
        Swap
      </LinkButton>
    </div>
  );
}

function ModelSelect({ label, param, entry }: { label: string; param: string; entry?: RunEntry }) {
  const [model, setModel] = useParam(param);
  const models = entry?.models ?? [];
  if (models.length < 2) return null;
  return (
    <Select
      label={label}
      options={['All models', ...models]}
      selectedIndex={models.indexOf(model) + 1}
      onSelect={(index) => setModel(models[index - 1] ?? '')}
    />
  );
}
