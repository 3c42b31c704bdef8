import { getErrorMessage } from '../../runtime/errors.ts';
import { listFinalFiles } from '../checks/files.ts';
import type { FollowCase } from '../data/case.ts';
import { decodeFileContent } from '../data/content.ts';
import type { Trial } from '../data/run.ts';

/** If `testCase` tests a file's text, adds the text of the finished workspace's documents to `trial.documents`. */
export async function extractDocuments(trial: Trial, testCase: FollowCase): Promise<void> {
  if (trial.documents || !testCase.expect.some((check) => check.type === 'file' && check.test)) return;
  const documents: Trial['documents'] = {};
  for (const [path, content] of listFinalFiles({ trial, testCase })) {
    const bytes = decodeFileContent(content);
    if (!bytes || !/^(%PDF|PK)/.test(bytes.toString('latin1', 0, 4))) continue;
    const { extractDocumentText } = await import('../../runtime/tools/documents.ts');
    const document = await extractDocumentText(path, bytes).then(
      (text) => (text === undefined ? undefined : { text }),
      (error) => ({ error: getErrorMessage(error) }),
    );
    if (document) documents[path] = document;
  }
  if (Object.keys(documents).length > 0) trial.documents = documents;
}
