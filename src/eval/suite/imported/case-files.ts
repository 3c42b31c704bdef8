import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { InputError } from '../../../runtime/errors.ts';
import { isInside } from '../../../runtime/paths.ts';
import { describeLegacyEncoding, readTextFile } from '../../../runtime/text-file.ts';
import { locateError, type ParsedDocument, type ValuePath } from '../document.ts';
import type { ImportedCase, SuiteDraft, SuiteWarning } from '../draft.ts';
import { parseSuiteDocument } from '../syntax.ts';
import { confineFile, findBoundary } from './confinement.ts';

interface CaseFileList {
  /** The location of `globs` in the suite. */
  path: ValuePath;
  globs: string[];
  /** The directory that `globs` are relative to. */
  cwd: string;
}

/** Appends to `warnings`. Returns undefined for a case that is left out. */
type CaseReader = (document: ParsedDocument, warnings: SuiteWarning[]) => ImportedCase | undefined;

/** Reads a suite that lists one file for each case. A case file that is invalid, or out of bounds, is a warning. */
export function readCaseFiles(
  { file, getLine }: ParsedDocument,
  { path, globs, cwd }: CaseFileList,
  readCase: CaseReader,
): SuiteDraft & { warnings: SuiteWarning[] } {
  const warnings: SuiteWarning[] = [];
  // The directory of an unsaved suite may not exist.
  const realCwd = existsSync(cwd) ? realpathSync(cwd) : cwd;
  const boundary = findBoundary(realCwd);
  const caseFiles = globs.flatMap((glob, index) => {
    const pattern = glob.replaceAll('\\', '/');
    // Checked before globbing, so that `/**` does not scan the disk.
    const isInBounds = isInside(resolve(realCwd, pattern), boundary);
    const matches = isInBounds ? globSync(pattern, { cwd, expandDirectories: false }) : [];
    const problem = isInBounds ? 'matches no file' : `is not read, since it is outside ${boundary}`;
    if (matches.length === 0)
      warnings.push({ line: getLine([...path, index]), message: `"${glob}" ${problem}.` });
    return matches.sort().map((match) => resolve(cwd, match));
  });
  const importedCases = [...new Set(caseFiles)].flatMap((caseFile) => {
    try {
      const decoded = readTextFile(confineFile(caseFile, realCwd));
      const testCase = readCase(parseSuiteDocument(caseFile, decoded.text), warnings);
      if (!decoded.isLegacy) return testCase ?? [];
      warnings.push({ file: caseFile, ...describeLegacyEncoding(decoded) });
      // Invalid bytes in a case would change what is measured.
      return testCase && !JSON.stringify(testCase).includes('\uFFFD') ? testCase : [];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const location = locateError(error, caseFile);
      warnings.push({ ...location, message: `This case is not run. ${location.message}` });
      return [];
    }
  });
  return {
    file,
    imported: true,
    thresholds: {},
    sourcePaths: [file, ...caseFiles],
    cases: [],
    importedCases,
    warnings,
  };
}
