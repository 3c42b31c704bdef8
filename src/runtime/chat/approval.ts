import { relative } from 'node:path';
import { isInside } from '../paths.ts';
import { truncateLine } from '../text.ts';
import type { FileChange } from '../tools/tool.ts';

/** `write`: may modify the project. `unsandboxed`: a command runs with the user's full permissions. */
export type Access = 'write' | 'unsandboxed';

export type ApprovalRequest =
  | ({ type: 'file'; access: 'write' } & FileChange)
  /** `reason` is the error in the sandbox, if the command already ran there. */
  | { type: 'command'; access: Access; command: string; reason?: string };

/** `always` also allows later requests of the same kind in this chat. */
export type Decision = 'allow' | 'always' | 'deny';

/** The user's approval policy. */
export interface Approvals {
  /** Access that needs no confirmation. It may grow during a chat. */
  grantedAccess: ReadonlySet<Access>;
  ask(request: ApprovalRequest): Promise<boolean>;
}

export async function requestApproval(request: ApprovalRequest, approvals: Approvals): Promise<boolean> {
  return approvals.grantedAccess.has(request.access) || approvals.ask(request);
}

/** Only `write` can be granted for the whole chat. For other access, `always` is a denial. */
export function createApprovals(
  grantedAccess: Set<Access>,
  getDecision: (request: ApprovalRequest, canGrantAlways: boolean) => Promise<Decision>,
): Approvals {
  return {
    grantedAccess,
    async ask(request) {
      const canGrantAlways = request.access === 'write';
      const decision = await getDecision(request, canGrantAlways);
      if (decision !== 'always' || !canGrantAlways) return decision === 'allow';
      grantedAccess.add(request.access);
      return true;
    },
  };
}

/** `action` completes "Allow the model to". `detail` is the whole command or change. */
export function describeRequest(request: ApprovalRequest, cwd: string): { action: string; detail: string } {
  if (request.type === 'command') {
    const { access, command, reason } = request;
    const accessText = access === 'write' ? 'with write access' : 'outside the sandbox';
    return { action: `run this command ${accessText}${reason ? ` (${reason})` : ''}`, detail: command };
  }
  const path = isInside(request.path, cwd) ? relative(cwd, request.path) : request.path;
  return {
    action: `${request.exists ? 'change' : 'create'} ${truncateLine(path, 400)}`,
    detail: request.preview.trimEnd(),
  };
}
