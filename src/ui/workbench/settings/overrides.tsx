import { useEffect } from 'preact/hooks';
import type { ModelOverride } from '../../../api/settings.ts';
import { callRoute, useAction, useQuery } from '../client.ts';
import { formatPath } from '../connection.ts';
import { Badge, Button } from '../controls.tsx';
import { ModelPicker } from '../model-picker.tsx';
import { ErrorState, Panel, QueryView } from '../page.tsx';
import { useDraft } from '../storage.ts';

const SCOPE_LABELS = { project: 'This project', user: 'All projects' };

export function ModelOverrides() {
  const query = useQuery('listModelOverrides', {}, { kinds: ['settings'] });
  return (
    <Panel title="Model overrides" padded>
      <QueryView query={query}>
        {(overrides) =>
          overrides.map(({ skill, recommended, scopes }) => (
            <div key={skill} class="stack">
              <p>
                In a chat, the built-in skill <b>{skill}</b> switches to <code>{recommended.join(', ')}</code>
                . An override replaces that with the first of your models that is usable.
              </p>
              {scopes.map((entry) => (
                <OverrideForm
                  key={entry.scope}
                  skill={skill}
                  entry={entry}
                  isInEffect={entry === scopes.find(({ models }) => models.length > 0)}
                  onSaved={query.refetch}
                />
              ))}
            </div>
          ))
        }
      </QueryView>
      <p class="muted small">
        Any other skill names its models in the <code>model</code> field of its SKILL.md.
      </p>
    </Panel>
  );
}

interface OverrideFormProps {
  skill: string;
  entry: ModelOverride['scopes'][number];
  isInEffect: boolean;
  onSaved(): void;
}

function OverrideForm({ skill, entry, isInEffect, onSaved }: OverrideFormProps) {
  const { scope, file, error } = entry;
  const [models, setModels, clearDraft] = useDraft(`model-override:${scope}:${skill}`, entry.models);
  const isDirty = String(models) !== String(entry.models);
  useEffect(() => {
    if (!isDirty) clearDraft();
  }, [isDirty]);
  const saving = useAction(() => callRoute('setModelOverride', { skill, scope, models }).then(onSaved));
  const label = SCOPE_LABELS[scope];
  return (
    <fieldset class="settings-override" aria-label={`Override for ${label.toLowerCase()}`}>
      {error ? (
        <ErrorState error={{ message: error, hint: 'Correct that line in your editor, or remove it.' }} />
      ) : (
        <div class="row">
          <ModelPicker label={label} models={models} onChange={setModels} />
          <Button disabled={!isDirty} isPending={saving.isPending} onClick={saving.run}>
            Save
          </Button>
        </div>
      )}
      <div class="row muted small">
        <span>
          {formatPath(file)}
          {scope === 'user' && '. A hosted model that you list here is used without asking.'}
        </span>
        {isDirty ? <Badge tone="warn">Unsaved</Badge> : isInEffect && <Badge tone="pass">In effect</Badge>}
      </div>
      <ErrorState error={isDirty ? saving.error : undefined} />
    </fieldset>
  );
}
