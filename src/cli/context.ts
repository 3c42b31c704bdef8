import { type ContextOptions, createContext, type Operation } from '../api/context.ts';
import type { Io } from './io.ts';
import { createStatus } from './views/status.ts';

/** Runs `operation` with its progress and warnings on stderr. With `signal`, Ctrl-C aborts it instead of the process. */
export async function runOperation<Input, Output>(
  operation: Operation<Input, Output>,
  input: Input,
  io: Io,
  options: Pick<ContextOptions, 'signal' | 'approveDownload' | 'approvePackages'> & { quiet?: boolean } = {},
): Promise<Output> {
  const status = createStatus(io, options.quiet);
  await using context = (io.createContext ?? createContext)({
    ...options,
    host: io.host,
    onEvent: status.renderEvent,
  });
  return await operation(input, context).finally(status.clear);
}
