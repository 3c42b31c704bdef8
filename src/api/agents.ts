import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { findSkill } from '../authoring/target.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { createSnapshotReader, getGuestDirectory } from '../eval/plan/snapshot.ts';
import { resolveReportsDirectory } from '../eval/store/list.ts';
import { createSkillIndex } from '../eval/suite/skill-index.ts';
import { explainError } from '../eval/trial/attribution.ts';
import type { TrialContext } from '../eval/trial/context.ts';
import { createMountPool } from '../eval/trial/mount-pool.ts';
import { captureFirstRequest } from '../eval/trial/runners/agent/session.ts';
import { getAgentModelName } from '../eval/trial/runners/agent/setup.ts';
import { type Agent, UNKNOWN_MODEL_NAME } from '../runtime/agents/agent.ts';
import { chooseAgentSandbox, findAgentProgram, formatInstallHint } from '../runtime/agents/program.ts';
import { AGENTS } from '../runtime/agents/registry.ts';
import { InputError } from '../runtime/errors.ts';
import { createListingClassifier, type ListingLevel } from '../runtime/gateway/listing.ts';
import { estimateTokens, serializePrompt } from '../runtime/models/providers/usage.ts';
import { findProjectRoot } from '../runtime/project-root.ts';
import { removeShadowedSkills } from '../runtime/skills/discover.ts';
import type { Skill } from '../runtime/skills/skill.ts';

export interface AgentsInput {
  /** Skill names, skill directories, or directories of skills. By default the project's skills. */
  targets: string[];
  /** By default each agent's own. */
  model?: string;
}

export interface AgentListing {
  name: string;
  version?: string;
  /** The model name in the request. Absent if none was given and the agent has no default. */
  model?: string;
  /** The estimated size of its first request. */
  requestTokens?: number;
  skills: { name: string; shown: ListingLevel }[];
  /** Why `skills` is empty. */
  error?: string;
}

export interface AgentsOutput {
  agents: AgentListing[];
  missing: { name: string; hint: string }[];
  /** The number of skills that each agent was given, which share its listing budget. */
  installedSkills: number;
  exitCode: 0 | 3;
}

interface SkillSelection {
  reported: Skill[];
  installed: Skill[];
}

/** `skillgauge agents`: starts each installed agent program once, and reads the skill listing in its first request. */
export async function listAgentPrograms(
  { targets, model }: AgentsInput,
  context: OperationContext,
): Promise<AgentsOutput> {
  const { host, signal, emitEvent, emitWarning } = context;
  const modelName = model === undefined ? undefined : getAgentModelName(model);
  if (modelName === '') throw new InputError('bad-model', `"${model}" is not a model name.`);
  const selection = await selectSkills(targets, context);
  const sandbox = await chooseAgentSandbox('auto', host);
  const getSnapshot = createSnapshotReader([resolveReportsDirectory(host, undefined)], host);
  // An invalid skill is an input error, not an agent's failure.
  for (const skill of selection.installed) getSnapshot(skill);
  using mountPool = createMountPool(getSnapshot, emitWarning);
  const trialContext = { host, sandbox, signal, getSnapshot, mountPool };

  emitEvent({ type: 'status', message: 'Starting each installed agent program' });
  const agents = Object.values(AGENTS);
  const listings = await Promise.all(
    agents.map((agent) => captureListing(agent, modelName, selection, trialContext)),
  );
  signal?.throwIfAborted();
  return {
    agents: listings.filter((listing) => listing !== undefined),
    missing: agents
      .filter((_, index) => !listings[index])
      .map((agent) => ({ name: agent.name, hint: formatInstallHint(agent) })),
    installedSkills: selection.installed.length,
    exitCode: listings.some((listing) => listing?.error) ? 3 : 0,
  };
}

/** The project's skills are installed beside the targets, since they share a listing budget in real use. */
async function selectSkills(
  targets: string[],
  { host, emitEvent }: OperationContext,
): Promise<SkillSelection> {
  const skillIndex = createSkillIndex(host);
  const discovered = (await skillIndex.listInstalledSkills()).filter(({ scope }) => scope === 'project');
  const projectSkills = [...skillIndex.listProjectSkills(), ...discovered];
  if (projectSkills.length === 0) projectSkills.push(...skillIndex.listProjectTree(findProjectRoot(host)));
  const targetSkills = await Array.fromAsync(targets, (target) => {
    const path = resolve(host.cwd, target);
    const skills = existsSync(path) && !skillIndex.getSkillAt(path) ? skillIndex.listSkillsUnder(path) : [];
    return skills.length > 0 ? skills : findSkill(target, host);
  });
  const reported = removeShadowedSkills(targets.length > 0 ? targetSkills.flat() : projectSkills);
  emitEvent({ type: 'diagnostics', diagnostics: [...skillIndex.listUnreadable(), ...reported.diagnostics] });
  return {
    reported: reported.skills,
    installed: removeShadowedSkills([...reported.skills, ...projectSkills]).skills,
  };
}

/** Returns undefined if `agent` is not installed. */
async function captureListing(
  agent: Agent,
  modelName: string | undefined,
  { reported, installed }: SkillSelection,
  context: TrialContext,
): Promise<AgentListing | undefined> {
  const { name } = agent;
  let version: string | undefined;
  try {
    const program = await findAgentProgram(agent, context.sandbox, context.host, context.signal);
    version = program?.version;
    if (!program || reported.length === 0) return program && { name, version, skills: [] };
    const { request, modelName: requestedName } = await captureFirstRequest(
      { program, modelName },
      installed,
      context,
    );
    const classifyListing = createListingClassifier(request);
    const skills = reported.map((skill) => {
      const shown = classifyListing(skill, posix.basename(getGuestDirectory(skill)));
      if (shown) return { name: skill.name, shown };
      throw new InputError(
        'agent-failed',
        `${name} ${version} lists skills in an unknown format.`,
        'Update skillgauge.',
      );
    });
    const model = !modelName && requestedName === UNKNOWN_MODEL_NAME ? undefined : requestedName;
    return { name, version, model, requestTokens: estimateTokens(serializePrompt(request)), skills };
  } catch (error) {
    if (context.signal?.aborted) return undefined;
    const message =
      error instanceof InputError ? `${error.message} ${error.hint ?? ''}`.trim() : explainError(error);
    return { name, version, skills: [], error: message };
  }
}
