import { previewSourceFiles } from '../runtime/install/preview.ts';
import { createInstallContext, type StoreOptions } from '../runtime/install/store.ts';
import { isSkillFile } from '../runtime/skills/scan.ts';
import { decodeText, isBinaryData } from '../runtime/text-file.ts';
import type { Operation } from './context.ts';
import type { SourceListing } from './install.ts';

export interface SourceFile {
  path: string;
  byteCount: number;
  executable: boolean;
  /** Absent if the file is binary, or exceeds the size limits. */
  text?: string;
}

export interface SourceContents extends Omit<SourceListing, 'skills'> {
  /** In `files`, SKILL.md is first. */
  skills: (SourceListing['skills'][number] & { files: SourceFile[] })[];
}

const MAX_FILE_BYTES = 200_000;
/** The limit on the total text of a source. A SKILL.md is exempt from it. */
const MAX_TOTAL_BYTES = 5_000_000;

/** The skills that `skill install SOURCE` would install, with their files. It writes nothing in the project. */
export const readSource: Operation<StoreOptions & { source: string }, SourceContents> = async (
  input,
  context,
) => {
  const preview = await previewSourceFiles(input.source, createInstallContext(input, context));
  let totalBytes = 0;
  const skills = preview.skills.map(({ skill: { name, description }, subpath, files }) => ({
    ...{ name, description, subpath },
    files: files
      .toSorted((a, b) => Number(isSkillFile(b.path)) - Number(isSkillFile(a.path)))
      .map(({ path, bytes, executable }) => {
        const fitsTotal = isSkillFile(path) || totalBytes + bytes.length <= MAX_TOTAL_BYTES;
        const hasText = fitsTotal && bytes.length <= MAX_FILE_BYTES && !isBinaryData(bytes);
        if (hasText) totalBytes += bytes.length;
        return { path, byteCount: bytes.length, executable, text: hasText ? decodeText(bytes) : undefined };
      }),
  }));
  return { ...preview, skills };
};
