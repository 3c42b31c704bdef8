import prettyBytes from 'pretty-bytes';
import { InputError } from '../runtime/errors.ts';
import { DEFAULT_LOCAL_MODEL } from '../runtime/models/ids.ts';
import { listOllamaChatModels } from '../runtime/models/status.ts';
import { formatPackages, type PackageSpecifiers } from '../runtime/sandbox/packages/specifiers.ts';
import { askConfirmation, type Io } from './io.ts';

export function approvePackages(packages: PackageSpecifiers, io: Io): Promise<boolean> {
  const question = `A suite needs ${formatPackages(packages)}. Install them and their dependencies in ${io.host.cacheDir}?`;
  return askConfirmation(io, question);
}

/** Asks before downloading a model that the user did not name: the default, or one from a settings file. */
export async function approveDownload(repository: string, bytes: number, io: Io): Promise<void> {
  const download = `${repository} (${prettyBytes(bytes)})`;
  const question = `No model was named. Download ${download} to ${io.host.cacheDir} and use that?`;
  if (await askConfirmation(io, question)) return;
  const source = repository === DEFAULT_LOCAL_MODEL ? 'the default' : 'the one in the settings';
  const ollamaIds = await listOllamaChatModels(io.host);
  const alternatives =
    ollamaIds.length > 0
      ? `Ollama is running, and these need no download: ${ollamaIds.join(', ')}.`
      : '`skillgauge models` lists the available models.';
  throw new InputError(
    'no-model',
    `No model was named, and ${source}, ${download}, is not downloaded.`,
    `Pass --yes to download it, or name a model with -m. ${alternatives}`,
  );
}
