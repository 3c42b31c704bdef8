import { resolve } from 'node:path';
import { type EditResult, editFile } from '../authoring/edit.ts';
import { type CopyStatus, getCopyStatus, listOrphans } from '../authoring/export/check.ts';
import { assertDistinctPaths, findLibrarySkills } from '../authoring/export/library.ts';
import { assertReplaceable, writeCopies } from '../authoring/export/output.ts';
import {
  type ExportedCopy,
  type ExportOptions,
  listExportRoots,
  planCopies,
} from '../authoring/export/plan.ts';
import type { Host } from '../runtime/host.ts';
import { findProjectRoot } from '../runtime/project-root.ts';
import type { Operation } from './context.ts';

export interface ExportInput extends ExportOptions {
  /** Skills, or directories of skills. The default is every skill of the project. */
  targets?: string[];
  /** Write `.claude-plugin/marketplace.json`, and only the copies that it lists. */
  marketplace?: boolean;
}

export interface ExportResult {
  copies: (Pick<ExportedCopy, 'path' | 'name' | 'notes' | 'losses'> & { fileCount: number })[];
  /** The paths of earlier copies that have no original. They are not deleted. */
  orphans: string[];
  marketplace?: EditResult;
}

export interface ExportCheckResult {
  copies: { path: string; status: CopyStatus | 'orphaned' }[];
  /** 1 if a copy is not current. */
  exitCode: 0 | 1;
}

/** `skillgauge export`. Every copy is converted, and every destination checked, before the first write. */
export const exportSkills: Operation<ExportInput, ExportResult> = async (input, { host }) => {
  const { copies, orphans, edit } = await planExport(input, host);
  for (const copy of copies) await assertReplaceable(copy, input.force);
  await writeCopies(copies, input.zip === true, host);
  return {
    copies: copies.map(({ path, name, notes, losses, files }) => ({
      path,
      name,
      notes,
      losses,
      fileCount: files.length,
    })),
    orphans,
    marketplace: edit && editFile(edit, host, { write: true }),
  };
};

/** `skillgauge export --check`: compares what `exportSkills` would write with what exists. It writes nothing. */
export const checkExports: Operation<ExportInput, ExportCheckResult> = async (input, { host }) => {
  const { copies: plannedCopies, orphans, edit } = await planExport(input, host);
  const copies: ExportCheckResult['copies'] = [];
  for (const copy of plannedCopies) copies.push({ path: copy.path, status: await getCopyStatus(copy) });
  if (edit) {
    const status = edit.before === undefined ? 'missing' : edit.before === edit.after ? 'current' : 'stale';
    copies.push({ path: edit.file, status });
  }
  for (const path of orphans) copies.push({ path, status: 'orphaned' });
  return { copies, exitCode: copies.every(({ status }) => status === 'current') ? 0 : 1 };
};

async function planExport({ targets = [], marketplace, ...flags }: ExportInput, callerHost: Host) {
  const host = targets.length > 0 ? callerHost : { ...callerHost, cwd: findProjectRoot(callerHost) };
  const options = { ...flags, out: flags.out && resolve(callerHost.cwd, flags.out) };
  const { skills, isLibrary } = await findLibrarySkills(targets, host);
  const { copies, edit } = marketplace
    ? (await import('../authoring/export/marketplace.ts')).planMarketplace(skills, host)
    : { copies: skills.flatMap((skill) => planCopies(skill, options, host)), edit: undefined };
  assertDistinctPaths(copies);
  const roots = options.out ? [options.out] : listExportRoots(options, host).map(([, root]) => root);
  const orphans = isLibrary && !options.zip && !marketplace ? listOrphans(roots, copies) : [];
  return { copies, edit, orphans };
}
