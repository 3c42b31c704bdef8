import type { LiveTrial } from '../../../api/live-eval.ts';
import { STATUS_ICONS } from '../../components.tsx';
import { createTrialHref } from '../skill/trial-link.ts';
import './run-panel.css';

const ICONS = { ...STATUS_ICONS, pending: '·', running: '…', judging: '…' };

interface TrialIconProps {
  runId: string;
  /** The case's title. */
  title: string;
  trial: Omit<LiveTrial, 'skill' | 'arm'>;
}

/** A trial's status. A finished trial links to its transcript in the Results tab. */
export function TrialIcon({
  runId,
  title,
  trial: { model, caseId, repeat, status, reason },
}: TrialIconProps) {
  const label = `${title}, trial ${repeat + 1} on ${model}: ${status}`;
  const attributes = {
    class: `trial-icon ${status}`,
    title: reason ? `${label}\n${reason}` : label,
    'aria-label': label,
  };
  if (status === 'pending' || status === 'running')
    return (
      <span role="img" {...attributes}>
        {ICONS[status]}
      </span>
    );
  return (
    <a href={createTrialHref(runId, { model, caseId, repeat })} {...attributes}>
      {ICONS[status]}
    </a>
  );
}
