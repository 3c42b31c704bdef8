import type { CaseFields, CheckFields, NativeCase, Section } from '../../../authoring/cases/case-edit.ts';
import { useAction } from '../client.ts';
import { Button, createFieldBinder, Dialog, Field } from '../controls.tsx';
import { ErrorState } from '../page.tsx';

/** The state of the form. `original` is the case as it was when the form opened, and is absent for a new one. */
export interface CaseDraft {
  section: Section;
  fields: CaseFields;
  original?: NativeCase;
}

export const SECTION_TITLES: Record<Section, string> = {
  should: 'Should trigger',
  should_not: 'Should not trigger',
  follow: 'Should follow',
};

/** The checks that take one value, each with its placeholder. Any other is written as YAML. */
const CHECK_PLACEHOLDERS: Record<string, string> = {
  reply_contains: 'Text in the reply',
  reply_not_contains: 'Text that must not be in the reply',
  reply_matches: 'A regular expression',
  reply_not_matches: 'A regular expression',
  reply_equals: 'The whole reply',
  steps: 'Step numbers, such as 1-4',
  ran: 'A command, such as git status',
  not_ran: 'A command, such as git push',
  read: 'The path of a file',
  wrote: 'A path or glob',
  not_wrote: 'A path or glob',
  file: 'A path or glob that must exist',
  no_file: 'A path or glob that must not exist',
  called: 'A tool, such as Bash',
  not_called: 'A tool, such as Write',
  command: 'A shell command that must exit with 0',
  judge: 'A statement for the judge to verify',
  max_steps: 'A number of model calls',
};
const YAML_PLACEHOLDER = 'file: notes.md\ncontains: Done';
const NEW_CHECK: CheckFields = { key: 'reply_contains', value: '' };

export const createCaseDraft = (section: Section): CaseDraft => ({
  section,
  fields: { prompt: '', name: '', instead: '', checks: section === 'follow' ? [NEW_CHECK] : [] },
});

interface CaseFormProps {
  draft: CaseDraft;
  onChange(draft: CaseDraft): void;
  submitDraft(draft: CaseDraft): Promise<void>;
  onClose(): void;
}

export function CaseForm({ draft, onChange, submitDraft, onClose }: CaseFormProps) {
  const { isPending, error, run: onSubmit } = useAction(() => submitDraft(draft));
  const { section, fields, original } = draft;
  const updateFields = (changes: Partial<CaseFields>): void =>
    onChange({ ...draft, fields: { ...fields, ...changes } });
  const bindField = createFieldBinder(fields, updateFields);
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" isPending={isPending}>
        {original ? 'Apply' : 'Add case'}
      </Button>
    </>
  );
  const title = `${original ? 'Edit' : 'New'} case: ${SECTION_TITLES[section].toLowerCase()}`;
  return (
    <Dialog {...{ title, actions, onSubmit, onClose }}>
      <Field label="Prompt" hint="What a user would type.">
        <textarea required rows={3} dir="auto" {...bindField('prompt')} />
      </Field>
      {section === 'should_not' && (
        <Field label="Instead" hint="Optional. The competing skill that should load for this prompt.">
          <input spellcheck={false} {...bindField('instead')} />
        </Field>
      )}
      {section === 'follow' && (
        <>
          <Field label="Name" hint="Optional. Reports show it instead of the prompt.">
            <input dir="auto" {...bindField('name')} />
          </Field>
          <CheckList checks={fields.checks} onChange={(checks) => updateFields({ checks })} />
        </>
      )}
      {Object.keys(original?.otherKeys ?? {}).length > 0 && (
        <p class="muted small">
          Kept, and editable in the YAML: {Object.keys(original?.otherKeys ?? {}).join(', ')}.
        </p>
      )}
      <ErrorState error={error} />
    </Dialog>
  );
}

function CheckList({ checks, onChange }: { checks: CheckFields[]; onChange(checks: CheckFields[]): void }) {
  return (
    <fieldset class="field-group case-checks">
      <legend>Checks</legend>
      {checks.map((check, index) => {
        const updateCheck = (changes: Partial<CheckFields>): void =>
          onChange(checks.with(index, { ...check, ...changes }));
        const keys = [...new Set([...Object.keys(CHECK_PLACEHOLDERS), check.key, ''])];
        return (
          <div key={index}>
            <select
              class="mono"
              aria-label={`Type of check ${index + 1}`}
              value={check.key}
              onChange={(event) => updateCheck({ key: event.currentTarget.value })}
            >
              {keys.map((key) => (
                <option key={key} value={key}>
                  {key || 'Other (YAML)'}
                </option>
              ))}
            </select>
            <textarea
              class="mono"
              aria-label={`Value of check ${index + 1}`}
              rows={Math.max(check.key ? 1 : 2, check.value.split('\n').length)}
              spellcheck={false}
              placeholder={check.key ? CHECK_PLACEHOLDERS[check.key] : YAML_PLACEHOLDER}
              value={check.value}
              onInput={(event) => updateCheck({ value: event.currentTarget.value })}
            />
            <Button
              variant="quiet"
              aria-label={`Remove check ${index + 1}`}
              onClick={() => onChange(checks.toSpliced(index, 1))}
            >
              ✕
            </Button>
          </div>
        );
      })}
      <Button small onClick={() => onChange([...checks, NEW_CHECK])}>
        Add check
      </Button>
    </fieldset>
  );
}
