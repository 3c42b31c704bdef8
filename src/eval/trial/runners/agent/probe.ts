import type { AgentSession, AgentSetup } from '../../../../runtime/agents/session.ts';
import { InputError } from '../../../../runtime/errors.ts';
import type { GatewayRequest } from '../../../../runtime/gateway/gateway.ts';
import type { ModelReply, ModelRequest } from '../../../../runtime/models/model.ts';
import { parseSkill, SKILL_FILE } from '../../../../runtime/skills/skill.ts';
import { truncateLine } from '../../../../runtime/text.ts';
import type { Snapshot } from '../../../plan/snapshot.ts';
import { explainError } from '../../attribution.ts';
import type { TrialContext } from '../../context.ts';
import { createMountPool } from '../../mount-pool.ts';
import { createLoadCall, createScriptedReply, listToolNames, runScriptedSession } from './session.ts';

const SKILL_NAME = 'setup-probe';
const BODY = 'The probe skill is loaded.';
const SOURCE = `---\nname: ${SKILL_NAME}\ndescription: Tests the set-up.\n---\n\n${BODY}\n`;
const SNAPSHOT: Snapshot = {
  files: [{ path: SKILL_FILE, bytes: Buffer.from(SOURCE), mode: 0o644, hash: '' }],
  hash: '',
  exclusions: [],
};
const COMMAND = 'echo probe-$((6 * 7))';
const OUTPUT = 'probe-42';

/** Makes a scripted model load a skill and run a command. A set-up fault would otherwise look like a bad skill. */
export async function probeAgent(
  setup: AgentSetup,
  context: TrialContext,
  emitWarning: (message: string) => void,
): Promise<void> {
  const { agent, version } = setup.program;
  const { skill } = parseSkill(SOURCE, {
    file: `/${SKILL_NAME}/${SKILL_FILE}`,
    dir: `/${SKILL_NAME}`,
    scope: 'built-in',
  });
  let failure: string | undefined;

  function onRequest({ request }: GatewayRequest, session: AgentSession): ModelReply | undefined {
    if (!request.messages.some(({ role }) => role === 'tool'))
      return createScriptedReply([
        createLoadCall(agent, skill, request),
        agent.createCommandCall(COMMAND, listToolNames(request)),
      ]);
    failure = findFailure(request, session);
    return undefined;
  }

  using mountPool = createMountPool(() => SNAPSHOT, emitWarning);
  try {
    await runScriptedSession(setup, [skill], 'Hello.', onRequest, {
      ...context,
      mountPool,
      getSnapshot: () => SNAPSHOT,
    });
  } catch (error) {
    failure = explainError(error);
  }
  if (!failure) return;
  throw new InputError(
    'agent-failed',
    `${agent.name} ${version} failed its set-up probe: ${failure}`,
    [agent.setupHint, 'Install a version that docs/agents.md lists as tested, or update skillgauge.']
      .filter(Boolean)
      .join(' Otherwise: '),
  );
}

function findFailure({ messages }: ModelRequest, session: AgentSession): string | undefined {
  const results = messages.flatMap((message) => (message.role === 'tool' ? message.results : []));
  const [loadText = '', commandText = ''] = results
    .toSorted((a, b) => a.callId.localeCompare(b.callId))
    .map(({ text }) => text);
  if (!JSON.stringify(messages).includes(BODY)) return `a skill did not load: ${truncateLine(loadText, 200)}`;
  if (!commandText.includes(OUTPUT)) return `a command did not run: ${truncateLine(commandText, 200)}`;
  const shell = session.listNewShells().find(({ script }) => script.includes(COMMAND));
  const trace = (shell?.read('').executed ?? []).map(({ argv }) => argv.join(' ')).join('; ');
  return trace === `echo ${OUTPUT}`
    ? undefined
    : `the trace of \`${COMMAND}\` is \`${truncateLine(trace, 200)}\``;
}
