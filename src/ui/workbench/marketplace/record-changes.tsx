import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import type { InstalledSkill } from '../../../api/installed.ts';
import { UnifiedDiff } from '../../changes.tsx';
import { useAction, useQuery } from '../client.ts';
import { formatPath } from '../connection.ts';
import { Button, Dialog } from '../controls.tsx';
import { isJobActive, startJob, useJob, useJobs } from '../jobs.ts';
import { Callout, ErrorState, LoadingState } from '../page.tsx';
import { JobProgress, JobWarnings } from '../run-panel/job-status.tsx';
import { SourceError } from './source-error.tsx';

export type ScopedSkill = InstalledSkill & { user: boolean };
type DialogProps = { skill: ScopedSkill; onClose(): void };

const STATUS_TEXTS = {
  updated: 'Updated',
  restored: 'Restored',
  removed: 'Removed',
  current: 'Already up to date:',
};

/** `force` is set only if the dialog warns of local edits, so an edit made after it opened is never discarded. */
function toRecordsInput({ name, user, agent, state }: ScopedSkill) {
  return { names: [name], user, agents: [agent], force: state === 'edited' || state === 'unmanaged' };
}

function ChangeDialog(
  props: DialogProps & {
    route: 'updateSkills' | 'removeSkills';
    verb: string;
    isEnabled: boolean;
    children: ComponentChildren;
  },
) {
  const { skill, route, verb, isEnabled, onClose, children } = props;
  const input = toRecordsInput(skill);
  const start = useAction(async () => {
    await startJob(route, input);
    onClose();
  });
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button
        variant={route === 'removeSkills' || input.force ? 'danger' : 'primary'}
        disabled={!isEnabled}
        isPending={start.isPending}
        onClick={start.run}
      >
        {input.force ? `Back up and ${verb.toLowerCase()}` : verb}
      </Button>
    </>
  );
  return (
    <Dialog
      wide={route === 'updateSkills'}
      title={`${verb} ${skill.name}?`}
      actions={actions}
      onClose={onClose}
    >
      {input.force && isEnabled && (
        <Callout tone="warn">
          This directory has local edits. They will be backed up, and then discarded.
        </Callout>
      )}
      {children}
      <ErrorState error={start.error} />
    </Dialog>
  );
}

export function RemoveDialog({ skill, onClose }: DialogProps) {
  return (
    <ChangeDialog isEnabled route="removeSkills" verb="Remove" {...{ skill, onClose }}>
      <p>
        This deletes <code>{formatPath(`${skill.root}/${skill.name}`)}</code> and its entry in the lock file.
      </p>
    </ChangeDialog>
  );
}

/** Shows the diff of a dry run before anything is written. */
export function UpdateDialog({ skill, onClose }: DialogProps) {
  const { data, error, isLoading, refetch } = useQuery('previewUpdate', toRecordsInput(skill), { kinds: [] });
  const { status, reason, diff } = data?.outcomes[0] ?? {};
  return (
    <ChangeDialog
      route="updateSkills"
      verb="Update"
      isEnabled={status === 'updated' || status === 'restored'}
      {...{ skill, onClose }}
    >
      {isLoading && <LoadingState label="Fetching the source…" />}
      <SourceError error={reason ? { message: reason } : error} onRetry={refetch} />
      {status === 'current' && <Callout tone="pass">It is up to date.</Callout>}
      {diff && <UnifiedDiff lines={diff.split('\n')} />}
    </ChangeDialog>
  );
}

/** The progress or outcome of the latest update or removal. */
export function ChangeStatus({ onEnded }: { onEnded(): void }) {
  const latestId = useJobs().findLast(({ kind }) => kind === 'updateSkills' || kind === 'removeSkills')?.id;
  const job = useJob<'updateSkills' | 'removeSkills'>(latestId);
  // The watcher reports the change later.
  useEffect(() => void (job?.endedAt && onEnded()), [job?.endedAt]);
  if (!job) return null;
  if (isJobActive(job))
    return <JobProgress job={job} label={job.kind === 'updateSkills' ? 'Updating…' : 'Removing…'} />;
  return (
    <>
      <SourceError error={job.error} />
      {job.result?.outcomes.map(({ name, status, reason, losses }) =>
        status === 'rejected' ? (
          <SourceError key={name} error={{ message: `${name} was not changed: ${reason}` }} />
        ) : (
          <Callout key={name} tone="pass" title={`${STATUS_TEXTS[status]} ${name}.`}>
            {losses?.join('\n')}
          </Callout>
        ),
      )}
      <JobWarnings job={job} />
    </>
  );
}
