import { useState } from 'preact/hooks';
import { createHref } from '../../location.ts';
import { callRoute, useAction } from '../client.ts';
import { formatPath } from '../connection.ts';
import { Button, Dialog, Field } from '../controls.tsx';
import { Callout, ErrorState } from '../page.tsx';

interface SaveCaseProps {
  prompt: string;
  skillNames: string[];
  /** The skills that the models loaded, the most frequent first. */
  loadedSkills: string[];
  defaultSkill?: string;
}

type CaseOptions = { not?: boolean; contains?: string; judge?: string };

export function SaveCase({ prompt, skillNames, loadedSkills, defaultSkill }: SaveCaseProps) {
  const [chosenSkill, setChosenSkill] = useState<string>();
  const [isFollowOpen, setFollowOpen] = useState(false);
  const [saved, setSaved] = useState<{ kind: string; path: string; href: string }>();
  const skillName = chosenSkill ?? defaultSkill ?? loadedSkills[0] ?? '';
  const save = useAction(async (kind: string, options: CaseOptions) => {
    setSaved(undefined);
    const input = { prompt, skillName, loadedSkills, ...options };
    const { file, skillFile } = await callRoute('savePlaygroundCase', input);
    setSaved({
      kind,
      path: formatPath(file),
      href: createHref('skill', { path: skillFile, tab: 'cases', suite: file }),
    });
    setFollowOpen(false);
  });
  const disabled = !skillName || save.isPending;
  return (
    <section class="stack" aria-label="Save as a case">
      <div class="row playground-save">
        <label>
          Save as a case of
          <select value={skillName} onChange={(event) => setChosenSkill(event.currentTarget.value)}>
            {!skillName && <option value="">Choose a skill</option>}
            {skillNames.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <Button disabled={disabled} onClick={() => save.run('should', {})}>
          Should trigger
        </Button>
        <Button disabled={disabled} onClick={() => save.run('should_not', { not: true })}>
          Should not trigger
        </Button>
        <Button disabled={disabled} onClick={() => setFollowOpen(true)}>
          Should follow…
        </Button>
      </div>
      {saved && (
        <Callout tone="pass">
          Saved as a <code>{saved.kind}</code> case in <a href={saved.href}>{saved.path}</a>.
        </Callout>
      )}
      {isFollowOpen ? (
        <FollowDialog
          error={save.error}
          onSave={(options) => save.run('follow', options)}
          onClose={() => setFollowOpen(false)}
        />
      ) : (
        save.error && <ErrorState error={save.error} />
      )}
    </section>
  );
}

function FollowDialog(props: { error?: Error; onSave(options: CaseOptions): void; onClose(): void }) {
  const [contains, setContains] = useState('');
  const [judge, setJudge] = useState('');
  const options = { contains: contains.trim(), judge: judge.trim() };
  const hasCheck = Boolean(options.contains || options.judge);
  return (
    <Dialog
      title="Save as a follow case"
      onClose={props.onClose}
      onSubmit={() => hasCheck && props.onSave(options)}
      actions={
        <Button type="submit" variant="primary" disabled={!hasCheck}>
          Save
        </Button>
      }
    >
      <p class="muted">A follow case loads the skill, and checks the result. Fill in at least one check.</p>
      <Field label="The reply contains">
        <input value={contains} onInput={(event) => setContains(event.currentTarget.value)} />
      </Field>
      <Field label="A judge confirms" hint="A statement, such as “The memo is under 100 words”.">
        <input value={judge} onInput={(event) => setJudge(event.currentTarget.value)} />
      </Field>
      {props.error && <ErrorState error={props.error} />}
    </Dialog>
  );
}
