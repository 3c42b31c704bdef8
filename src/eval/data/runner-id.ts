import type { AgentName } from '../../runtime/agents/names.ts';

// The report's browser bundle includes this module, so it imports only types.

/** A model and the agent that runs it, as a row of JSON output names them. */
export interface RunnerIdentity {
  model: string;
  /** Present only if the run names its agents. */
  agent?: AgentName;
  /** The agent's bundled skills and optional tools were removed. */
  minimal?: true;
}

export interface AgentRecord extends Omit<RunnerIdentity, 'agent'> {
  name: AgentName;
  /** Absent for `builtin`. */
  version?: string;
}

/** The `id` of a `ModelRecord`, and the `model` of its trials. For the built-in loop, it is the model's id. */
export function formatRunnerId({ model, agent = 'builtin', minimal }: RunnerIdentity): string {
  return agent === 'builtin' ? model : `${model} in ${agent}${minimal ? ' (minimal)' : ''}`;
}

export function getRunnerIdentity({ id, agent }: { id: string; agent?: AgentRecord }): RunnerIdentity {
  if (!agent) return { model: id };
  return { model: agent.model, agent: agent.name, ...(agent.minimal && { minimal: true }) };
}

/** Returns `record` as it is stored when `agent` runs its model. */
export function addAgent<ModelRecord extends { id: string }>(
  record: ModelRecord,
  agent: Omit<AgentRecord, 'model'> | undefined,
): ModelRecord & { agent?: AgentRecord } {
  if (!agent) return record;
  const id = formatRunnerId({ model: record.id, agent: agent.name, minimal: agent.minimal });
  return { ...record, id, agent: { ...agent, model: record.id } };
}

export interface AgentSelection {
  /** The agents that run each model. By default only the built-in loop, and results then name no agent. */
  agents?: AgentName[];
  /** Removes the agents' bundled skills and optional tools, so that their first request fits a small context. */
  minimalAgent?: boolean;
}

/** One item for each runner of a model. Undefined is the built-in loop in a run that names no agent. */
export function listAgents({
  agents = [],
  minimalAgent,
}: AgentSelection): (Omit<AgentRecord, 'model'> | undefined)[] {
  if (agents.length === 0) return [undefined];
  // These two have nothing to remove.
  return [...new Set(agents)].map((name) =>
    minimalAgent && name !== 'builtin' && name !== 'pi' ? { name, minimal: true } : { name },
  );
}

export const hasAgentProgram = ({ agents = [] }: AgentSelection): boolean =>
  agents.some((name) => name !== 'builtin');

/** Returns `row` with its runner's id as `model`, which is how every view names it. */
export function labelRow<Row extends RunnerIdentity>(row: Row): Row {
  return row.agent ? { ...row, model: formatRunnerId(row), agent: undefined, minimal: undefined } : row;
}

/** The runners of a comparison. The `against` fields are the earlier side's, and are present if it is another runner. */
export interface RunnerPair extends RunnerIdentity {
  againstModel?: string;
  againstAgent?: AgentName;
  againstMinimal?: true;
}

/** As `labelRow`, for both sides. */
export function labelPair<Pair extends RunnerPair>(pair: Pair): Pair {
  const { againstModel: model, againstAgent: agent, againstMinimal: minimal } = pair;
  const againstModel = model && formatRunnerId({ model, agent, minimal });
  return { ...labelRow(pair), againstModel, againstAgent: undefined, againstMinimal: undefined };
}

/** The `provider` of a model that an agent program reaches with the user's login. */
export const LOGIN_PROVIDER = 'login';
