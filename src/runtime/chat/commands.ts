import { platform } from 'node:os';
import { posix } from 'node:path';
import which from 'which';
import * as z from 'zod';
import { type Host, readEnv } from '../host.ts';
import { createUserShell } from '../sandbox/path-rewriting.ts';
import { truncateLine } from '../text.ts';
import { bashInputSchema, bashTool } from '../tools/bash.ts';
import { defineTool } from '../tools/define-tool.ts';
import { type Tool, ToolError, type ToolOutput } from '../tools/tool.ts';
import { type Access, type Approvals, requestApproval } from './approval.ts';
import type { Project } from './project.ts';

/** `sandbox-exec` reports a blocked write as "operation not permitted". */
const WRITE_ERROR = /read-only file ?system|\bEROFS\b|readonly database|operation not permitted/i;
const NETWORK_ERROR =
  /could not resolve|unable to resolve|name resolution|name or service not known|network is unreachable|(failed to|couldn't|cannot) connect|connection refused|\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED)\b/i;
const MASK_ERROR = /permission denied|operation not permitted|resource busy/i;

const DENIAL_MESSAGES: Record<Access, string> = {
  write: 'The user did not allow this command to change files. Do not try another way.',
  unsandboxed: 'The user did not allow this command to run outside the sandbox. Do not try another way.',
};

interface AccessRequest {
  access: Access;
  reason?: string;
}

/**
 * Bash for the user's project. A command first runs read-only, so most need no approval.
 * If the sandbox blocks it, it runs again with the access that the user grants.
 */
export function createApprovedBash(project: Project, approvals: Approvals, host: Host): Tool {
  return defineTool({
    ...bashTool,
    input: bashInputSchema.extend({
      access: z.enum(['write', 'unsandboxed']).optional().describe('Only after the sandbox blocked it'),
    }),
    async run(input, context) {
      const requestAccess = (request: AccessRequest) => {
        if (request.access === 'unsandboxed' && platform() === 'win32')
          throw new ToolError(
            `On Windows no command can run outside the sandbox${request.reason ? ` (${request.reason})` : ''}. Use WSL.`,
          );
        return requestApproval({ type: 'command', command: input.command, ...request }, approvals);
      };
      const { state = {} } = context;
      const { directory } = state;
      const runCommand = (access: Access | undefined) => {
        // A blocked attempt may have changed the directory.
        state.directory = directory;
        return (
          bashTool
            .run(input, {
              ...context,
              sandbox: access === 'unsandboxed' ? createUserShell(host) : context.sandbox,
              getFilesystem: () => project.getFilesystem(access !== undefined),
            })
            .then((output) =>
              access === 'unsandboxed' ? output : applyMasking(output, input.command, project),
            )
            // The command may have created or moved a file that must be hidden.
            .finally(() => access && project.refresh())
        );
      };

      if (context.sandbox.name === 'none') {
        if (await requestAccess({ access: 'write', reason: 'there is no sandbox' }))
          return runCommand('unsandboxed');
        throw new ToolError(DENIAL_MESSAGES.write);
      }

      let access: Access | undefined = approvals.grantedAccess.has('write') ? 'write' : undefined;
      const deniedAccess =
        input.access && !(await requestAccess({ access: input.access })) ? input.access : undefined;
      if (!deniedAccess) access = input.access ?? access;
      for (;;) {
        const output = await runCommand(access);
        if (deniedAccess) return output.isError ? appendDenial(output, deniedAccess) : output;
        const request = await detectMissingAccess(output, access, host);
        if (!request) return output;
        if (!(await requestAccess(request))) return appendDenial(output, request.access);
        access = request.access;
      }
    },
  });
}

/** Redacts committed secrets from git's output, and names the hidden files that a command failed on. */
async function applyMasking(output: ToolOutput, command: string, project: Project): Promise<ToolOutput> {
  const text = /\bgit\b/.test(command) ? await project.redactHistory(output.text) : output.text;
  const errorLines = text.split('\n').filter((line) => MASK_ERROR.test(line));
  const { mounts, cwd } = await project.getFilesystem(false);
  const notes = mounts
    .filter(({ hides, guest }) => hides === 'file' && errorLines.join('\n').includes(posix.basename(guest)))
    .map(({ guest }) => `${posix.relative(cwd, guest)} is hidden by the sandbox, since it may hold secrets.`);
  return { ...output, text: [text, ...notes].join('\n') };
}

function appendDenial(output: ToolOutput, access: Access): ToolOutput {
  return { ...output, text: `${output.text}\n${DENIAL_MESSAGES[access]}`, isError: true };
}

/** Returns the access beyond `currentAccess` that a command's output shows it to require. */
async function detectMissingAccess(
  { text, isError, effect }: ToolOutput,
  currentAccess: Access | undefined,
  host: Host,
): Promise<AccessRequest | undefined> {
  if (currentAccess === 'unsandboxed') return undefined;
  const matchError = (access: Access, pattern: RegExp): AccessRequest | undefined => {
    const line = text.split('\n').find((outputLine) => pattern.test(outputLine));
    return line === undefined ? undefined : { access, reason: truncateLine(line, 160) };
  };
  for (const program of isError && effect?.type === 'command' ? effect.missing : []) {
    if (await which(program, { path: readEnv(host, 'PATH'), nothrow: true }))
      return { access: 'unsandboxed', reason: `the sandbox has no ${program}` };
  }
  const networkRequest = isError ? matchError('unsandboxed', NETWORK_ERROR) : undefined;
  if (networkRequest) return networkRequest;
  // A command list continues after a blocked write, and may exit with 0.
  if (!currentAccess) return matchError('write', WRITE_ERROR);
  return isError ? matchError('unsandboxed', WRITE_ERROR) : undefined;
}
