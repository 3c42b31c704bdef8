import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

/** Resolves a catalogue's location from `directory`. A URL or `owner/repo` is returned unchanged, unless that path exists. */
export function resolveCatalogueLocation(location: string, directory: string): string {
  const path = resolve(directory, location);
  const isUrl = /:\/\/|^[\w.-]+@[\w.-]+:/.test(location);
  const isShorthand = /^((github|gitlab)\.com\/)?\w[\w-]*\/[\w.-]+(?<!\.json)(#.*)?$/.test(location);
  return isUrl || (isShorthand && !existsSync(path)) ? location : path;
}
