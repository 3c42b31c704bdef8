import { realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import * as z from 'zod';
import { InputError } from '../../runtime/errors.ts';
import { EXPORT_MARKER, isExportedCopy } from '../../runtime/export-marker.ts';
import { computeHashes } from '../../runtime/install/content-hash.ts';
import { parseJson } from '../../runtime/json.ts';
import { readText } from '../../runtime/text-file.ts';
import { AGENTS, type AgentName } from '../agents.ts';
import type { ExportedCopy } from './plan.ts';

const markerSchema = z.object({
  hash: z.string(),
  lfHash: z.string().optional(),
  /** The original's directory. In the file, it is relative to the copy. */
  source: z.string().optional(),
  agent: z.enum(Object.keys(AGENTS) as AgentName[]).optional(),
});

export type Marker = z.infer<typeof markerSchema>;

/** The content of `EXPORT_MARKER`. The parent directory of the copy must exist. */
export function formatMarker({ path, skill, agent, files }: ExportedCopy): string {
  const realPath = join(realpathSync.native(dirname(path)), basename(path));
  const source = relative(realPath, skill.dir).replaceAll(sep, '/');
  return `${JSON.stringify({ ...computeHashes(files), source, agent }, null, 2)}\n`;
}

/** Undefined if `directory` has no valid marker. `source` is absolute. */
export function readMarker(directory: string): Marker | undefined {
  if (!isExportedCopy(directory)) return undefined;
  const file = join(directory, EXPORT_MARKER);
  try {
    const marker = parseJson(readText(file), markerSchema, { file, code: 'bad-marker' });
    return { ...marker, source: marker.source && resolve(realpathSync.native(directory), marker.source) };
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
