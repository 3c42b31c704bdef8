import type { RouteInput } from '../../../server/routes/index.ts';
import { createHref, navigateTo } from '../../location.ts';
import { callRoute, useAction, useQuery } from '../client.ts';
import { Button, createFieldBinder, Dialog, Field } from '../controls.tsx';
import { ErrorState } from '../page.tsx';
import { useDraft } from '../storage.ts';

type Draft = Omit<RouteInput<'createSkill'>, 'examples'> & { examples: string };

const EMPTY_DRAFT: Draft = { name: '', description: '', template: 'prompt', examples: '' };

export function NewSkillDialog({ onClose }: { onClose(): void }) {
  const [draft, setDraft, clearDraft] = useDraft('new-skill', EMPTY_DRAFT);
  const templates = useQuery('listSkillTemplates', {}, { kinds: [] });
  const creation = useAction(async () => {
    const { name, description, template, examples } = draft;
    const input = {
      name: name.trim(),
      description: description.trim(),
      template,
      examples: examples.split('\n'),
    };
    const { files } = await callRoute('createSkill', input);
    clearDraft();
    onClose();
    navigateTo(createHref('skill', { path: files[0] }));
  });
  const bindField = createFieldBinder(draft, setDraft);
  const { error } = creation;
  const isNameError = error?.code === 'bad-name' || error?.code === 'exists';
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" isPending={creation.isPending}>
        Create skill
      </Button>
    </>
  );
  return (
    <Dialog title="New skill" actions={actions} onClose={onClose} onSubmit={creation.run}>
      <Field
        label="Name"
        hint="Lower-case letters, digits and hyphens."
        error={isNameError ? `${error.message} ${error.hint}` : undefined}
      >
        <input
          required
          autocapitalize="off"
          spellcheck={false}
          placeholder="convert-recipe"
          {...bindField('name')}
        />
      </Field>
      <Field label="Description" hint="What it does. A model reads this to decide whether to load the skill.">
        <textarea rows={2} dir="auto" {...bindField('description')} />
      </Field>
      <Field
        label="Example requests"
        hint="Optional, one per line. Each becomes a case that should load the skill."
      >
        <textarea rows={2} dir="auto" {...bindField('examples')} />
      </Field>
      <fieldset class="field-group library-templates">
        <legend>Template</legend>
        {templates.data?.map(({ name, summary }) => (
          <label key={name} class="checkbox">
            <input
              type="radio"
              name="template"
              checked={name === draft.template}
              onChange={() => setDraft({ ...draft, template: name })}
            />
            <span>
              <b>{name}</b> <span class="muted">{summary}</span>
            </span>
          </label>
        ))}
      </fieldset>
      <ErrorState error={isNameError ? undefined : (error ?? templates.error)} />
    </Dialog>
  );
}
