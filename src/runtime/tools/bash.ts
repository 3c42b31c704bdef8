import * as z from 'zod';
import { isInside } from '../paths.ts';
import { isGuestDirectory, resolveGuestPath } from '../sandbox/paths.ts';
import type { SandboxFilesystem } from '../sandbox/sandbox.ts';
import { defineTool } from './define-tool.ts';
import { ToolError, type ToolState } from './tool.ts';

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 600_000;
/** Linux rejects an argument of 128 KiB or more. */
const MAX_COMMAND_BYTES = 100_000;

export const bashInputSchema = z.object({
  command: z.string(),
  timeout: z.number().optional().describe('Milliseconds'),
});

export const bashTool = defineTool({
  name: 'Bash',
  description: 'Run a shell command.',
  input: bashInputSchema,
  async run({ command, timeout }, { sandbox, getFilesystem, signal, state = {} }) {
    if (!command.trim()) throw new ToolError('The command is empty.');
    if (command.includes('\0')) throw new ToolError('A command cannot hold a NUL character.');
    if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
      throw new ToolError('The command is too long. Use Write for large files.');
    }
    const timeoutMs = resolveTimeoutMs(timeout);
    const filesystem = await getFilesystem();
    const { output, finalDirectory, ...result } = await sandbox.run(command, filesystem, {
      timeoutMs,
      signal,
      startDirectory: state.directory,
    });

    const lines = [output.trimEnd() || '(no output)'];
    if (result.timedOut) lines.push(`Timed out after ${timeoutMs / 1000} s.`);
    else if (result.exitCode !== 0) lines.push(`Exit code ${result.exitCode}`);
    if (!updateDirectory(state, finalDirectory, filesystem))
      lines.push(`Shell cwd was reset to ${filesystem.cwd}`);
    return { text: lines.join('\n'), isError: result.exitCode !== 0, effect: { type: 'command', ...result } };
  },
});

/** As in Claude Code, the next call starts in `finalDirectory`. Returns false if it is outside the workspace or deleted. */
function updateDirectory(
  state: ToolState,
  finalDirectory: string | undefined,
  filesystem: SandboxFilesystem,
): boolean {
  const directory = finalDirectory ?? state.directory ?? filesystem.cwd;
  state.directory = undefined;
  if (directory === filesystem.cwd) return true;
  if (isInside(directory, filesystem.cwd) && isExistingDirectory(directory, filesystem))
    state.directory = directory;
  return state.directory !== undefined;
}

function isExistingDirectory(path: string, filesystem: SandboxFilesystem): boolean {
  try {
    return isGuestDirectory(filesystem, resolveGuestPath(filesystem, path));
  } catch {
    // The command replaced an ancestor with a file or a symlink loop.
    return false;
  }
}

/** A `timeout` below 1000 is in seconds, since small models write `timeout: 30` for 30 s. */
function resolveTimeoutMs(timeout: number | undefined): number {
  if (!timeout || timeout < 0) return DEFAULT_TIMEOUT_MS;
  return Math.ceil(Math.min(timeout < 1000 ? timeout * 1000 : timeout, MAX_TIMEOUT_MS));
}
