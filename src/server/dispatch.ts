import * as z from 'zod';
import { createDownloadApproval } from '../api/download-approval.ts';
import { InputError } from '../runtime/errors.ts';
import { formatPackages } from '../runtime/sandbox/packages/specifiers.ts';
import { createCostConfirmation } from './confirm-cost.ts';
import { getDefectStack } from './errors.ts';
import type { JobHandle } from './jobs.ts';
import type { CallRoute, JobRoute, ServerState } from './route.ts';
import { routes } from './routes/index.ts';

export interface RouteRequest {
  name: string;
  body: unknown;
  signal: AbortSignal;
}

/** Validates the request's body. Returns the output of a call, or the `Job` that was started. */
export async function dispatchRequest(request: RouteRequest, server: ServerState): Promise<unknown> {
  const { name, body, signal } = request;
  if (!Object.hasOwn(routes, name)) throw new InputError('not-found', `There is no route named "${name}".`);
  const route = routes[name as keyof typeof routes] as CallRoute | JobRoute;
  const { data: input, error } = route.schema.safeParse(body);
  if (error) throw new InputError('bad-request', `Invalid input for ${name}:\n${z.prettifyError(error)}`);

  function reportDefect(cause: unknown): never {
    const stack = getDefectStack(cause);
    if (stack) server.options.onWarning(`${name} failed: ${stack}`);
    throw cause;
  }

  if (route.type === 'call') return runCall(route, input, signal, server).catch(reportDefect);
  return server.jobs.startJob({ kind: name, input }, (handle) =>
    server.engine.runJob(handle, () => runJob(route, input, handle, server)).catch(reportDefect),
  );
}

async function runCall(route: CallRoute, input: unknown, signal: AbortSignal, server: ServerState) {
  await using context = server.createContext({
    signal,
    // A call cannot ask for consent.
    approveDownload: async (repository) => {
      throw new InputError('not-downloaded', `${repository} is not downloaded.`);
    },
  });
  return await route.handle(input, { ...context, signal, server });
}

async function runJob(route: JobRoute, input: unknown, handle: JobHandle, server: ServerState) {
  const { jobId, signal, appendEvent, askUser } = handle;
  const { host } = server.options;
  const approveDownload = createDownloadApproval(
    async (message) => (await askUser({ kind: 'download', message })) === true,
    host,
  );

  await using context = server.createContext({
    signal,
    onEvent: appendEvent,
    approveDownload,
    async approvePackages(packages) {
      const message = `A suite needs ${formatPackages(packages)}. Install them and their dependencies in ${host.cacheDir}?`;
      return (await askUser({ kind: 'packages', message })) === true;
    },
  });
  const confirmCost = createCostConfirmation(askUser);
  const jobFields = { jobId, askUser, confirmCost, approveDownload, emitJobEvent: appendEvent };
  return await route.handle(input, { ...context, ...jobFields, signal, server });
}
