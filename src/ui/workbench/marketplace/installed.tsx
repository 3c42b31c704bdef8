import { useState } from 'preact/hooks';
import type { InstalledSkill, OutdatedResult } from '../../../api/installed.ts';
import { pluralize } from '../../../eval/data/number-format.ts';
import { Table } from '../../components.tsx';
import { createHref, createParamsHref } from '../../location.ts';
import { callRoute, useAction, useQuery } from '../client.ts';
import { formatPath } from '../connection.ts';
import { Badge, Button, LinkButton } from '../controls.tsx';
import { Callout, EmptyState, ErrorState, LoadingState } from '../page.tsx';
import { ChangeStatus, RemoveDialog, type ScopedSkill, UpdateDialog } from './record-changes.tsx';
import { SourceError } from './source-error.tsx';

const STATE_LABELS = { intact: '', edited: 'edited', absent: 'missing', unmanaged: 'replaced' };

const getSkillKey = ({ root, name }: Pick<InstalledSkill, 'root' | 'name'>): string => `${root}/${name}`;

/** The skills in the project's and the user's lock files. */
export function useInstalledSkills() {
  const project = useQuery('listInstalledSkills', { user: false }, { kinds: ['skills'] });
  const user = useQuery('listInstalledSkills', { user: true }, { kinds: ['skills'] });
  const skills = [project, user].flatMap(({ data }, index) =>
    (data?.skills ?? []).map((skill): ScopedSkill => ({ ...skill, user: index === 1 })),
  );
  return {
    // In the home directory, both scopes have the same stores.
    skills: [...new Map(skills.map((skill) => [getSkillKey(skill), skill])).values()],
    error: project.error ?? user.error,
    isLoading: project.isLoading || user.isLoading,
    refetch(): void {
      project.refetch();
      user.refetch();
    },
  };
}

export function Installed() {
  const { skills, error, isLoading, refetch } = useInstalledSkills();
  const [dialog, setDialog] = useState<{ action: 'update' | 'remove'; skill: ScopedSkill }>();
  const [reports, setReports] = useState<OutdatedResult[]>();
  const check = useAction(async () =>
    setReports(await Promise.all([false, true].map((user) => callRoute('findOutdatedSkills', { user })))),
  );
  // The hash excludes a skill that has been updated since the check.
  const isOutdated = (skill: ScopedSkill): boolean =>
    reports?.some(({ outdated }) =>
      outdated.some((other) => getSkillKey(other) === getSkillKey(skill) && other.hash === skill.hash),
    ) ?? false;
  const SkillDialog = dialog?.action === 'update' ? UpdateDialog : RemoveDialog;
  if (isLoading) return <LoadingState />;
  return (
    <div class="market-installed stack">
      <ErrorState error={error ?? check.error} />
      <ChangeStatus onEnded={refetch} />
      {skills.length === 0 ? (
        <EmptyState
          title="No skill is installed"
          actions={<LinkButton href={createParamsHref({ tab: undefined })}>Browse</LinkButton>}
        >
          Skills that you install appear here. Your own are in the Library.
        </EmptyState>
      ) : (
        <>
          <div class="row">
            <span class="spacer muted" role="status">
              {pluralize(skills.length, 'skill')}
              {reports && ` · ${pluralize(skills.filter(isOutdated).length, 'update')} found`}
            </span>
            <Button isPending={check.isPending} onClick={check.run}>
              Check for updates
            </Button>
          </div>
          {reports && <UpdateNotes reports={reports} />}
          <Table
            isCard
            class="data market-table"
            aria-label="Installed skills"
            header={[
              'Skill',
              'Scope',
              'Source',
              <span key="actions" class="visually-hidden">
                Actions
              </span>,
            ]}
          >
            {skills.map((skill) => (
              <SkillRow
                key={getSkillKey(skill)}
                skill={skill}
                isOutdated={isOutdated(skill)}
                onAction={(action) => setDialog({ action, skill })}
              />
            ))}
          </Table>
        </>
      )}
      {dialog && <SkillDialog skill={dialog.skill} onClose={() => setDialog(undefined)} />}
    </div>
  );
}

function UpdateNotes({ reports }: { reports: OutdatedResult[] }) {
  const uncheckedByReason = Map.groupBy(
    reports.flatMap(({ unchecked }) => unchecked),
    ({ reason }) => reason,
  );
  return (
    <>
      {[...uncheckedByReason].map(([reason, skills]) => (
        <SourceError
          key={reason}
          error={{ message: `Not checked: ${skills.map(({ name }) => name).join(', ')}. ${reason}` }}
        />
      ))}
      {reports
        .flatMap(({ available }) => available)
        .map(({ source, names }, index) => (
          <Callout key={index}>
            <a href={createHref('marketplace', { source })}>{source}</a> also has {names.join(', ')}.
          </Callout>
        ))}
    </>
  );
}

function SkillRow(props: {
  skill: ScopedSkill;
  isOutdated: boolean;
  onAction(action: 'update' | 'remove'): void;
}) {
  const { skill, isOutdated, onAction } = props;
  const { name, root, user, state, source, subpath, commit } = skill;
  return (
    <tr>
      <th scope="row">
        <div class="row">
          <a
            href={state === 'absent' ? undefined : createHref('skill', { path: `${root}/${name}/SKILL.md` })}
          >
            {name}
          </a>
          {state !== 'intact' && <Badge tone="warn">{STATE_LABELS[state]}</Badge>}
          {isOutdated && <Badge tone="info">update available</Badge>}
        </div>
      </th>
      <td>
        {user ? 'User' : 'Project'}
        <span class="detail">{formatPath(root)}</span>
      </td>
      <td>
        {formatPath(source)}
        <span class="detail">{[subpath, commit?.slice(0, 7)].filter(Boolean).join(' · ')}</span>
      </td>
      <td>
        <div class="market-actions">
          <Button small aria-label={`Update ${name}`} onClick={() => onAction('update')}>
            Update
          </Button>
          <Button small variant="danger" aria-label={`Remove ${name}`} onClick={() => onAction('remove')}>
            Remove
          </Button>
        </div>
      </td>
    </tr>
  );
}
