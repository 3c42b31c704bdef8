import { useState } from 'preact/hooks';
import prettyBytes from 'pretty-bytes';
import type { EntryDetails } from '../../../api/marketplace.ts';
import type { SourceContents } from '../../../api/read-source.ts';
import { createParamsHref } from '../../location.ts';
import { useQuery } from '../client.ts';
import { formatPath } from '../connection.ts';
import { Badge, LinkButton } from '../controls.tsx';
import { Callout, LoadingState, Panel } from '../page.tsx';
import { CollisionCheck } from './collision-check.tsx';
import { InstallForm } from './install-form.tsx';
import { SourceError } from './source-error.tsx';

/** `entry` is present if `source` is a name in the catalogue. */
export function SourceDetails({ source, entry }: { source: string; entry?: EntryDetails }) {
  const reason = entry?.uninstallableReason;
  const { data, error, isLoading, refetch } = useQuery('readSource', reason ? undefined : { source }, {
    kinds: [],
  });
  const closeButton = (
    <LinkButton small variant="quiet" href={createParamsHref({ source: undefined })}>
      Close
    </LinkButton>
  );
  const facts = [entry?.license, data && formatPath(data.location), data?.commit?.slice(0, 7)].filter(
    Boolean,
  );
  return (
    <div class="stack">
      <Panel padded title={source} actions={closeButton}>
        {entry && <p dir="auto">{entry.description}</p>}
        {facts.length > 0 && <p class="muted small">{facts.join(' · ')}</p>}
        {reason && <Callout tone="warn">{reason}</Callout>}
        {entry?.otherComponents?.[0] && (
          <Callout>Only its skills are installed, without its {entry.otherComponents.join(', ')}.</Callout>
        )}
        {data?.internalNames[0] && (
          <Callout>Skipped, because they are marked internal: {data.internalNames.join(', ')}.</Callout>
        )}
        {isLoading && <LoadingState label="Fetching the source…" />}
        <SourceError error={error} onRetry={refetch} />
        {data?.skills[0] && <InstallForm source={source} skills={data.skills} />}
      </Panel>
      {data?.skills[0] && (
        <>
          <SourceFiles skills={data.skills} />
          <CollisionCheck source={source} />
        </>
      )}
    </div>
  );
}

function SourceFiles({ skills }: Pick<SourceContents, 'skills'>) {
  const [selectedIndex, setSelectedIndex] = useState(0);
  const files = skills.flatMap(({ name, files }) =>
    files.map((file) => ({ ...file, label: `${name}/${file.path}` })),
  );
  const file = files[selectedIndex] ?? files[0];
  const controls = (
    <>
      {file?.executable && <Badge tone="warn">executable</Badge>}
      <select
        class="mono"
        aria-label="File"
        value={selectedIndex}
        onChange={(event) => setSelectedIndex(Number(event.currentTarget.value))}
      >
        {files.map(({ label }, index) => (
          <option key={index} value={index}>
            {label}
          </option>
        ))}
      </select>
    </>
  );
  return (
    <Panel title={`Files (${files.length})`} actions={controls}>
      {file?.text === undefined ? (
        <p class="padded muted">
          This file ({prettyBytes(file?.byteCount ?? 0)}) is binary or too large to show.
        </p>
      ) : (
        <pre class="market-file mono">{file.text}</pre>
      )}
    </Panel>
  );
}
