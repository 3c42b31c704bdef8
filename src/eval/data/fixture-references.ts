import { hash } from 'node:crypto';
import { memoize } from '../../runtime/memoize.ts';
import type { Environment, FileContent } from './case.ts';
import { decodeFileContent } from './content.ts';
import type { SuiteRecord } from './run.ts';

/** Replaces a large fixture in hashes and in `run.json`, so that cases which share it do not each repeat it. */
interface FixtureReference {
  size: number;
  sha256: string;
}

const MAX_INLINE_CHARACTERS = 4096;

/** Returns a reference for large content, and small content unchanged. */
export const toFixtureReference = memoize((content: FileContent): FileContent | FixtureReference => {
  const length = 'text' in content ? content.text.length : 'base64' in content ? content.base64.length : 0;
  const bytes = length > MAX_INLINE_CHARACTERS && decodeFileContent(content);
  return bytes ? { size: bytes.length, sha256: hash('sha256', bytes) } : content;
}, new WeakMap());

export function isFixtureReference(content: FileContent): content is FixtureReference {
  return 'sha256' in content;
}

type FixtureMapper = (content: FileContent) => FileContent;

export function mapFiles(files: Environment['files'], map: FixtureMapper): Environment['files'] {
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [path, map(content)]));
}

export function mapFixtures(suites: SuiteRecord[], map: FixtureMapper): SuiteRecord[] {
  return suites.map((suite) => ({
    ...suite,
    cases: suite.cases.map((testCase) => {
      if (testCase.kind === 'follow') return { ...testCase, files: mapFiles(testCase.files, map) };
      const { environment } = testCase;
      return environment
        ? { ...testCase, environment: { ...environment, files: mapFiles(environment.files, map) } }
        : testCase;
    }),
  }));
}
