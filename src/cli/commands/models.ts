import prettyBytes from 'pretty-bytes';
import { listModels } from '../../api/models.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { formatTable } from '../views/table.ts';

export async function runModelsCommand({ json }: { json?: boolean }, io: Io): Promise<void> {
  const { providers, sandbox } = await runOperation(listModels, {}, io);
  if (json) return io.printJson({ providers, sandbox });
  const rows = providers.map(({ provider, ready, models, note }) =>
    [provider, ready ? 'yes' : 'no', models.join('\n'), note].map(escapeTerminal),
  );
  const table = formatTable([['provider', 'ready', 'models', ''], ...rows]);
  const localRows = providers
    .flatMap(({ catalogue = [] }) => catalogue)
    .map(({ id, repository, downloadBytes, storedBytes, cached }) => [
      id,
      repository,
      prettyBytes(downloadBytes),
      prettyBytes(storedBytes),
      cached ? 'yes' : 'no',
    ]);
  const localTable = formatTable([['embedded', 'model', 'download', 'on disk', 'cached'], ...localRows]);
  io.print(`${table}\n\n${localTable}\n\nSandbox: ${sandbox.name}. ${sandbox.note}`);
}
