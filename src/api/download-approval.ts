import prettyBytes from 'pretty-bytes';
import { InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';

/** Returns an `approveDownload` that rejects unless `askConfirmation` resolves to true. */
export function createDownloadApproval(askConfirmation: (question: string) => Promise<boolean>, host: Host) {
  return async (repository: string, byteCount: number): Promise<void> => {
    if (await askConfirmation(`Download ${repository} (${prettyBytes(byteCount)}) to ${host.cacheDir}?`))
      return;
    throw new InputError('not-downloaded', `${repository} is not downloaded.`, 'Choose another model.');
  };
}
