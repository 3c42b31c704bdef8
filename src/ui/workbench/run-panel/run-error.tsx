import type { ErrorInfo } from '../../../server/protocol.ts';
import { createHref, createParamsHref } from '../../location.ts';
import { formatPath } from '../connection.ts';
import { LinkButton } from '../controls.tsx';
import { Callout, MessageText } from '../page.tsx';

/** These replace hints that name CLI flags. */
const HINTS: Record<string, string> = {
  'no-suite': 'Create one in the Cases tab.',
  'no-case': 'Add such a case in the Cases tab, or change the case type under Options.',
  'no-judge': 'Under Options, name a judge (`local` needs no key), or run only the trigger cases.',
  'unknown-price': 'Set its price under `prices` in skillgauge.yaml, or clear the cost limit under Options.',
};

function getAction({ code, message }: ErrorInfo): { label: string; href: string } | undefined {
  const [, suite, suiteLine] = /^(.+?):(\d+): /.exec(message) ?? [];
  if (code === 'bad-suite' && suite)
    return {
      label: `Go to line ${suiteLine}`,
      href: createParamsHref({ tab: 'cases', suite, suiteView: 'text', suiteLine }),
    };
  if (code === 'no-suite' || code === 'no-case')
    return { label: 'Open Cases', href: createParamsHref({ tab: 'cases' }) };
  if (/key|model|agent|config|sandbox|server/.test(code))
    return { label: 'Open Settings', href: createHref('settings') };
  return undefined;
}

/** Why a run failed, with a link to where it can be fixed. */
export function RunError({ error }: { error: ErrorInfo }) {
  const action = getAction(error);
  const hint = HINTS[error.code] ?? error.hint;
  const link = action && (
    <LinkButton small href={action.href}>
      {action.label}
    </LinkButton>
  );
  return (
    <Callout tone="fail" title={<MessageText text={formatPath(error.message)} />} actions={link}>
      {hint && <MessageText text={hint} />}
    </Callout>
  );
}
