import type { OperationContext } from '../eval/data/context.ts';
import { chooseAgentSandbox, findAgentProgram, formatInstallHint } from '../runtime/agents/program.ts';
import { AGENTS } from '../runtime/agents/registry.ts';
import { formatErrorWithHint, InputError } from '../runtime/errors.ts';

export interface AgentStatus {
  name: string;
  ready: boolean;
  /** Its version, or how to make it work. */
  note: string;
}

/** Runs each installed agent program with `--version`, in the sandbox that its trials would use. */
export async function listAgentStatuses(
  _input: object,
  { host, signal }: Pick<OperationContext, 'host' | 'signal'>,
): Promise<AgentStatus[]> {
  const sandboxPromise = chooseAgentSandbox('auto', host);
  return Promise.all(
    Object.values(AGENTS).map(async (agent) => {
      const { name } = agent;
      try {
        const program = await findAgentProgram(agent, await sandboxPromise, host, signal);
        return {
          name,
          ready: Boolean(program),
          note: program ? `Version ${program.version}` : formatInstallHint(agent),
        };
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        return { name, ready: false, note: formatErrorWithHint(error) };
      }
    }),
  );
}
