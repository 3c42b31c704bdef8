import { useState } from 'preact/hooks';
import type { InstallResult } from '../../../api/install.ts';
import type { SourceContents } from '../../../api/read-source.ts';
import { pluralize } from '../../../eval/data/number-format.ts';
import type { AgentName } from '../../../runtime/agents/names.ts';
import { createHref } from '../../location.ts';
import { useAction } from '../client.ts';
import { formatPath } from '../connection.ts';
import { Button, Checkbox, createFieldBinder, Field } from '../controls.tsx';
import { isJobActive, type JobState, startJob, useJobs, useLatestJob } from '../jobs.ts';
import { Callout, ErrorState } from '../page.tsx';
import { JobProgress, JobWarnings } from '../run-panel/job-status.tsx';
import { AgentOptions } from '../run-panel/options.tsx';
import { SourceError } from './source-error.tsx';

export function InstallForm({ source, skills }: { source: string } & Pick<SourceContents, 'skills'>) {
  const [fields, setFields] = useState({ scope: 'project', agent: 'builtin', name: '' });
  const [excludedNames, setExcludedNames] = useState<string[]>([]);
  const job = useLatestJob('installSkills', (input) => input.source === source);
  // A later removal may have undone the install.
  const isSuperseded = useJobs().some(
    ({ kind, startedAt }) => kind === 'removeSkills' && job?.endedAt && startedAt > job.endedAt,
  );
  const names = skills.map(({ name }) => name).filter((name) => !excludedNames.includes(name));
  const start = useAction(() =>
    startJob('installSkills', {
      source,
      user: fields.scope === 'user',
      agents: [fields.agent as AgentName],
      name: (names.length === 1 && fields.name.trim()) || undefined,
      skills: excludedNames.length > 0 ? names : undefined,
    }),
  );
  const bindField = createFieldBinder(fields, setFields);
  return (
    <>
      {skills.length > 1 && (
        <fieldset class="market-skills stack" aria-label="Skills to install">
          {skills.map(({ name, description, subpath }) => (
            <Checkbox
              key={subpath}
              label={
                <>
                  <b>{name}</b> <span class="muted">{description}</span>
                </>
              }
              checked={names.includes(name)}
              onChange={(isChecked) =>
                setExcludedNames(
                  isChecked ? excludedNames.filter((other) => other !== name) : [...excludedNames, name],
                )
              }
            />
          ))}
        </fieldset>
      )}
      <div class="market-install">
        <Field label="Scope">
          <select {...bindField('scope')}>
            <option value="project">This project</option>
            <option value="user">User: all projects</option>
          </select>
        </Field>
        <Field label="Agent">
          <select {...bindField('agent')}>
            <AgentOptions />
          </select>
        </Field>
        {names.length === 1 && (
          <Field label="Name">
            <input placeholder={names[0]} spellcheck={false} {...bindField('name')} />
          </Field>
        )}
        <Button
          variant="primary"
          disabled={names.length === 0}
          isPending={start.isPending || isJobActive(job)}
          onClick={start.run}
        >
          Install{skills.length > 1 && ` ${pluralize(names.length, 'skill')}`}
        </Button>
      </div>
      <ErrorState error={start.error} />
      {job && !isSuperseded && <InstallStatus job={job} />}
    </>
  );
}

function InstallStatus({ job }: { job: JobState<'installSkills'> }) {
  const { input, error, result } = job;
  const replacement = useAction(() => startJob('installSkills', { ...input, force: true }));
  if (isJobActive(job)) return <JobProgress job={job} label="Installing…" />;
  const replaceButton = !input.force && (
    <Button small variant="danger" isPending={replacement.isPending} onClick={replacement.run}>
      Replace
    </Button>
  );
  return (
    <>
      {error?.code === 'nothing-installed' ? (
        <Callout tone="warn" title={error.message} actions={replaceButton}>
          To keep both, enter another name. Replace overwrites the existing skill, and backs up your files.
        </Callout>
      ) : (
        <SourceError error={error} />
      )}
      <ErrorState error={replacement.error} />
      {result && <InstallSummary result={result} />}
      <JobWarnings job={job} extraMessages={result && listNotes(result)} />
    </>
  );
}

function listNotes({ stores, nameMismatches, diagnostics }: InstallResult): string[] {
  return [
    ...stores.flatMap(({ skipped }) => skipped.map((reason) => `Skipped: ${reason}.`)),
    ...nameMismatches.map(
      ({ directoryName, name }) => `'${directoryName}' is invoked as /${name}, the name in its SKILL.md.`,
    ),
    ...diagnostics.map(({ file, line, message }) => `${formatPath(file)}:${line}: ${message}`),
  ];
}

function InstallSummary({ result: { stores } }: { result: InstallResult }) {
  return (
    <Callout tone="pass">
      {stores.flatMap(({ root, installed }) =>
        installed.map(({ name, losses }) => (
          <p key={`${root}/${name}`}>
            {losses ? 'Replaced' : 'Installed'}{' '}
            <a href={createHref('skill', { path: `${root}/${name}/SKILL.md` })}>{name}</a> in{' '}
            {formatPath(root)}.{losses?.map((line) => `\n${line}`)}
          </p>
        )),
      )}
    </Callout>
  );
}
