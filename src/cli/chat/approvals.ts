import {
  type Access,
  type Approvals,
  createApprovals,
  type Decision,
  describeRequest,
} from '../../runtime/chat/approval.ts';
import { type ApproveHosted, createHostedConsent } from '../../runtime/chat/consent.ts';
import { pluralize } from '../../runtime/text.ts';
import type { Io } from '../io.ts';
import type { Transcript } from './transcript.ts';

const PREVIEW_LINES = 30;
const FLAGS: Record<Access, string> = { write: '--allow-writes', unsandboxed: '--allow-unsandboxed' };

/** Prompts the user, or denies if the chat is non-interactive. A command is never truncated. */
export function createPromptApprovals(grantedAccess: Set<Access>, io: Io, transcript: Transcript): Approvals {
  return createApprovals(grantedAccess, async (request, canGrantAlways) => {
    const { action, detail } = describeRequest(request, io.host.cwd);
    if (!io.askQuestion) {
      transcript.printNotice(`[denied: ${action}; ${FLAGS[request.access]} allows it]`);
      io.setExitCode(3);
      return 'deny';
    }
    transcript.endLine();
    const printDetail = (text: string) => io.print(text.replace(/^/gm, '  │ '));
    const preview = request.type === 'file' ? truncatePreview(detail) : detail;
    printDetail(preview);
    const choices = `y/N${canGrantAlways ? ', a = all writes in this chat' : ''}`;
    const question = `Allow the model to ${action}? [${choices}${preview === detail ? '' : ', d = show the whole diff'}] `;
    let answer = await io.askQuestion(question);
    while (request.type === 'file' && /^d(iff)?$/i.test(answer.trim())) {
      printDetail(detail);
      answer = await io.askQuestion(question);
    }
    return parseDecision(answer);
  });
}

export function createHostedApproval(io: Io, transcript: Transcript): ApproveHosted {
  return createHostedConsent(async (modelId) => {
    if (!io.askQuestion) {
      transcript.printNotice(`[denied: send this conversation to ${modelId}; --allow-hosted allows it]`);
      return 'deny';
    }
    transcript.endLine();
    const question = `Send this conversation to the hosted model ${modelId}? [y/N, a = always in this chat] `;
    return parseDecision(await io.askQuestion(question));
  });
}

function parseDecision(answer: string): Decision {
  if (/^a(ll|lways)?$/i.test(answer.trim())) return 'always';
  return /^y(es)?$/i.test(answer.trim()) ? 'allow' : 'deny';
}

function truncatePreview(preview: string): string {
  const lines = preview.split('\n');
  const omittedCount = lines.length - PREVIEW_LINES;
  if (omittedCount <= 0) return preview;
  return [...lines.slice(0, PREVIEW_LINES), `… and ${pluralize(omittedCount, 'more line')}`].join('\n');
}
