import './settings.css';
import type { ComponentChildren } from 'preact';
import prettyBytes from 'pretty-bytes';
import type { ProviderStatus } from '../../../runtime/models/status.ts';
import { useQuery } from '../client.ts';
import { Badge, Button, type Tone } from '../controls.tsx';
import { MessageText, Page, Panel, QueryView } from '../page.tsx';
import { ModelOverrides } from './overrides.tsx';

const PROVIDER_LABELS: Record<ProviderStatus['provider'], string> = {
  anthropic: 'Anthropic',
  openai: 'OpenAI',
  google: 'Google',
  openrouter: 'OpenRouter',
  oai: 'OpenAI-compatible server',
  ollama: 'Ollama',
  local: 'Embedded engine',
};

export function View() {
  const providers = useQuery('listProviders', {}, { kinds: [] });
  const agents = useQuery('listAgentStatuses', {}, { kinds: [] });
  function refetchAll(): void {
    providers.refetch();
    agents.refetch();
  }
  return (
    <Page
      title="Settings"
      description="What works on this machine, and how to get the rest."
      actions={<Button onClick={refetchAll}>Check again</Button>}
    >
      <div class="settings-columns">
        <Panel title="Providers and models">
          <QueryView query={providers} loadingLabel="Checking providers…">
            {(data) =>
              data.providers
                .toSorted((a, b) => Number(b.ready) - Number(a.ready))
                .map((status, index) => <ProviderRow key={index} status={status} />)
            }
          </QueryView>
          <p class="settings-footer">
            Keys come from the server’s environment, and never reach this page. After setting a variable,
            restart <code>skillgauge ui</code>.
          </p>
        </Panel>
        <div class="stack">
          <Panel title="Sandbox">
            <QueryView query={providers} loadingLabel="Checking the sandbox…">
              {({ sandbox: { name, note } }) => (
                <StatusRow
                  name={name}
                  note={note}
                  {...(name === 'virtual' ? { tone: 'warn', status: 'Limited' } : READY)}
                />
              )}
            </QueryView>
          </Panel>
          <Panel title="Agents">
            <StatusRow name="builtin" note="skillgauge’s own agent loop" {...READY} />
            <QueryView query={agents} loadingLabel="Starting each installed agent program…">
              {(statuses) =>
                statuses.map(({ name, ready, note }) => (
                  <StatusRow key={name} name={name} note={note} {...(ready ? READY : UNAVAILABLE)} />
                ))
              }
            </QueryView>
          </Panel>
        </div>
      </div>
      <ModelOverrides />
    </Page>
  );
}

const READY = { tone: 'pass', status: 'Ready' } as const;
const UNAVAILABLE = { status: 'Not available' };

interface StatusRowProps {
  name: string;
  status: string;
  tone?: Tone;
  note: string;
  children?: ComponentChildren;
}

function StatusRow({ name, status, tone, note, children }: StatusRowProps) {
  return (
    <div class="settings-row">
      <b>{name}</b>
      <Badge tone={tone}>{status}</Badge>
      <div class="muted small">
        <MessageText text={note} />
        {children}
      </div>
    </div>
  );
}

function ProviderRow({
  status: { provider, ready, models, note, catalogue = [] },
}: {
  status: ProviderStatus;
}) {
  const otherModels = models.filter(
    (model) => model !== 'local' && !catalogue.some(({ id }) => id === model),
  );
  const isInstalledList = provider === 'local' || provider === 'ollama';
  const sentence = note
    .replace(/^local is /, '`local` is ')
    .replace(/\b[A-Z]+(_[A-Z]+)+\b/g, '`$&`')
    .replace(/^[a-z]/, (letter) => letter.toUpperCase());
  return (
    <StatusRow
      name={PROVIDER_LABELS[provider]}
      note={sentence.replace(/\.?$/, '.')}
      {...(ready ? READY : UNAVAILABLE)}
      {...(ready && !isInstalledList && { status: 'Configured' })}
    >
      {!isInstalledList && <MessageText text={` Model ids look like \`${models[0]}\`.`} />}
      {isInstalledList && (
        <ul class="settings-models">
          {catalogue.map(({ id, repository, cached, downloadBytes }) => (
            <li key={id}>
              <code>{id}</code> <span class="spacer">{repository}</span>
              {cached ? '✓ Downloaded' : `↓ ${prettyBytes(downloadBytes)} on first use`}
            </li>
          ))}
          {otherModels.map((id) => (
            <li key={id}>
              <code>{id}</code>
            </li>
          ))}
        </ul>
      )}
    </StatusRow>
  );
}
