import { listAgentPrograms } from '../../api/agents.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { renderAgents } from '../views/agents.ts';

export async function runAgentsCommand(
  targets: string[],
  { model, json }: { model?: string; json?: boolean },
  io: Io,
): Promise<void> {
  const { exitCode, ...output } = await runOperation(listAgentPrograms, { targets, model }, io, {
    signal: io.getInterruptSignal(),
  });
  if (json) io.printJson(output);
  else io.printStyled(renderAgents(output, io.colors));
  io.setExitCode(exitCode);
}
