import { EXPORT_MARKER } from '../export-marker.ts';
import { isGeneratedFile } from '../files/exclusion.ts';
import type { Source } from './source.ts';

export interface TreeEntry {
  /** A POSIX path, relative to the root of the source. */
  path: string;
  /** The content of a link is its target. `other`: a submodule or a special file. */
  kind: 'file' | 'link' | 'other';
  size: number;
  /** Absent where the source records no modes. */
  executable?: boolean;
  /** Whether the name is not valid UTF-8, so that `path` only approximates it. */
  hasInvalidName?: boolean;
  /** Identifies the content: a git object ID, a path in the zip, or an absolute path. */
  id: string;
}

/** A repository, archive or directory as a flat list of files, so that all three share one install path. */
export interface SourceTree {
  /** With its ref and subpath resolved. */
  source: Source;
  entries: TreeEntry[];
  read(entries: TreeEntry[]): Promise<Buffer[]>;
  /** Maps a recorded subpath to its path in `entries`, if the two can differ. */
  resolveSubpath?(subpath: string): string;
  commit?: string;
  zipBytes?: number;
}

/** Metadata of git, an interpreter, a file manager or `export`. It is not installed, and does not count as an edit. */
export const isIgnoredFile = (path: string): boolean =>
  isGeneratedFile(path) ||
  path.split('/').some((name) => name.toLowerCase() === '.git' || name === EXPORT_MARKER);

/** Directories that are not searched for a bundle's skills. */
export const isBuildDirectory = (name: string): boolean => /^(node_modules|target|\.?venv)$/.test(name);

export const toPrefix = (directory: string): string => (directory ? `${directory}/` : '');
