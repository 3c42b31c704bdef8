import type { Message, ModelReply, ToolCall } from '../../runtime/models/model.ts';
import { ModelError } from '../../runtime/models/model-error.ts';
import { type HttpExchange, MAX_EXCHANGES } from '../../runtime/sandbox/http/responder.ts';
import { listUnsupportedTools } from '../../runtime/skills/unsupported.ts';
import type { ToolOutput } from '../../runtime/tools/tool.ts';
import type { RunEvent, TrialEvent } from '../data/context.ts';
import { addUsage, NO_USAGE } from '../data/cost.ts';
import type { Observation, RecordedCall } from '../data/observation.ts';
import type { PlannedTrial } from '../plan/plan.ts';
import { attributeOutcome, type Execution, type OutcomeEvidence } from './attribution.ts';
import type { TrialContext } from './context.ts';
import { findNetworkGap } from './network-gaps.ts';
import type { Runner } from './runners/runner.ts';
import { createBodyDetector, findReadableSkills, findRequestedSkill } from './skill-access.ts';
import { type Workspace, WRITING_TOOLS } from './workspace.ts';

/** Runs one trial on `runner`, and builds its observation from the runner's events. */
export async function recordTrial(
  trial: PlannedTrial,
  runner: Runner,
  workspace: Workspace,
  context: TrialContext,
  emitRunEvent: (event: RunEvent) => void,
): Promise<Observation> {
  const { testCase, toolkit, model } = trial;
  const startTime = performance.now();
  const observation: Observation = {
    end: 'cut',
    messages: [],
    loaded: [],
    commands: [],
    files: {},
    wrote: [],
    steps: 0,
    repairedCalls: 0,
    malformedCalls: 0,
    usage: NO_USAGE,
    ms: 0,
    opened: {},
  };
  const { messages, loaded, commands } = observation;
  const isFollow = testCase.kind === 'follow';
  const executions: Execution[] = [];
  const exchanges: HttpExchange[] = [];
  const unmockedCalls: ToolCall[] = [];
  let unsupportedTool: string | undefined;
  const refusedCalls = new Set<ToolCall>();
  const readableSkills = new Set(isFollow && testCase.setup ? toolkit.skills : []);
  const detectBodies = createBodyDetector(toolkit);
  const hasFired = (): boolean => loaded.includes(trial.skill.name);
  let lastReply: ModelReply | undefined;

  function recordReply(reply: ModelReply): void {
    const { message, usage, stop, answeredBy } = reply;
    lastReply = reply;
    observation.steps++;
    observation.usage = addUsage(observation.usage, usage);
    observation.repairedCalls += message.calls.filter((call) => call.repaired).length;
    if (answeredBy) observation.answeredBy = [...new Set([...(observation.answeredBy ?? []), answeredBy])];
    if (stop === 'done' && !runner.confirmsLoads)
      loaded.push(...message.calls.flatMap((call) => findRequestedSkill(call, toolkit)?.name ?? []));
  }

  function recordResult(call: ToolCall, { text, isError = false, effect, malformed }: ToolOutput): void {
    if (malformed) {
      const isUnsupported =
        isFollow &&
        !toolkit.tools.some(({ name }) => name === call.name) &&
        listUnsupportedTools(getAuthorText(trial, context)).includes(call.name);
      if (isUnsupported) unsupportedTool ??= call.name;
      else observation.malformedCalls++;
      refusedCalls.add(call);
      return;
    }
    if (effect?.type !== 'mock') unmockedCalls.push(call);
    const command = effect?.type === 'command' ? effect : undefined;
    if (command) commands.push({ callId: call.id, executed: command.executed, exitCode: command.exitCode });
    else if (isError && effect?.type !== 'mock') refusedCalls.add(call);
    for (const skill of findReadableSkills(call, toolkit)) readableSkills.add(skill);
    for (const { name } of detectBodies(call, text)) if (!loaded.includes(name)) loaded.push(name);
    for (const { command, output } of (effect?.type === 'skill' && effect.inlineCommands) || []) {
      for (const skill of toolkit.skills) readableSkills.add(skill);
      const result = output.effect?.type === 'command' ? output.effect : undefined;
      if (isFollow)
        executions.push({
          ...result,
          command,
          input: command,
          output: output.text,
          failed: output.isError ?? false,
        });
    }
    if (!WRITING_TOOLS.includes(call.name)) return;
    const input = JSON.stringify(call.input);
    // A command can hide a skill's body, or stop a model that would have loaded the skill.
    const isRelevant =
      isFollow || /skill/i.test(input) || (testCase.shouldFire && observation.steps < trial.maxSteps);
    if (isRelevant)
      executions.push({
        ...command,
        // A difference in output alone, as with `ls -l`, does not prevent a skill from firing.
        unsupported: isFollow || isError ? command?.unsupported : undefined,
        command: command && String(call.input.command),
        input,
        output: text,
        failed: isError,
        freeBytes: workspace.getFreeBytes(),
      });
  }

  function recordRequests(): void {
    const messageIndex = messages.findLastIndex(({ role }) => role === 'assistant');
    for (const exchange of workspace.takeExchanges()) {
      if (exchanges.length === MAX_EXCHANGES) {
        observation.unmeasured = `the trial made more than ${MAX_EXCHANGES} HTTP requests, and later ones are not recorded`;
        return;
      }
      exchanges.push(exchange);
      // Before the first reply, it came from one of the skill's inline commands.
      if (observation.steps > 0)
        observation.requests = [...(observation.requests ?? []), { ...exchange, messageIndex }];
    }
  }

  async function emitEvent(event: TrialEvent): Promise<void> {
    emitRunEvent({ type: 'trial-event', trialId: trial.trialId, event });
    if (event.type === 'skill-loaded') {
      loaded.push(event.name);
      for (const skill of toolkit.skills) if (skill.name === event.name) readableSkills.add(skill);
    }
    if (event.type === 'result') recordRequests();
    if (event.type === 'usage') observation.usage = addUsage(observation.usage, event.usage);
    if (event.type === 'first-request' && event.shown) observation.shown = event.shown;
    if (event.type === 'first-request' && event.listing) observation.listing = event.listing;
    if (event.type === 'first-request' && isFollow) {
      observation.offeredTools = event.toolNames;
      workspace.resetBaseline();
    }
    if (event.type === 'reply') recordReply(event.reply);
    if (event.type === 'result') recordResult(event.call, event.outcome);
    if (event.type === 'result' && observation.steps === 0) workspace.resetBaseline();
    if (isFollow && 'call' in event && WRITING_TOOLS.includes(event.call.name))
      await (event.type === 'call' ? workspace.beginCall() : workspace.endCall());
  }

  function attributeResult(error?: unknown): void {
    recordRequests();
    const getFiles = () => context.getSnapshot(trial.skill).files;
    const evidence: OutcomeEvidence = {
      // An earlier harness error does not invalidate a skill that fired.
      executions: !isFollow && hasFired() ? [] : executions,
      getAuthorText: () => getAuthorText(trial, context),
      skill: isFollow
        ? {
            getFiles,
            hasHttp: testCase.http !== undefined,
            stubNames: Object.keys(testCase.stubs),
            unsupportedTool,
          }
        : undefined,
      error,
      conversation: { messages, lastReply, contextLength: model.contextLength },
    };
    const { harnessError, end } = attributeOutcome(evidence, context);
    if (harnessError) observation.unmeasured = harnessError;
    if (end) observation.end = end;
    const networkGap =
      isFollow &&
      findNetworkGap(
        { executions, exchanges, unmockedCalls },
        testCase,
        getFiles,
        context.sandbox.name === 'none',
      );
    if (networkGap) observation.networkGap = networkGap;
  }

  try {
    if (testCase.problem) observation.unmeasured = testCase.problem;
    else {
      const { sandbox, mountPool, signal } = context;
      const runnerContext = {
        sandbox,
        mountPool,
        signal,
        getFilesystem: workspace.getFilesystem,
        messages,
        emitEvent,
        hasFired,
      };
      observation.end = await runner.runTrial(trial, runnerContext);
    }
    attributeResult();
  } catch (error) {
    if (error instanceof ModelError && error.usage)
      observation.usage = addUsage(observation.usage, error.usage);
    attributeResult(error);
  }
  if (isFollow && (observation.steps > 0 || !observation.unmeasured))
    Object.assign(observation, await workspace.getChanges().catch(attributeResult));

  for (const skill of readableSkills) observation.opened[skill.name] = context.getSnapshot(skill).hash;
  const storedMessages = messages.map((message) => stripForStorage(message, refusedCalls));
  return { ...observation, messages: storedMessages, ms: Math.round(performance.now() - startTime) };
}

function getAuthorText({ skill, testCase }: PlannedTrial, { getSnapshot }: TrialContext): string {
  const files = getSnapshot(skill).files.map(({ bytes }) => bytes.toString());
  const stubs = testCase.kind === 'follow' ? JSON.stringify(Object.values(testCase.stubs)) : '';
  return [...files, stubs].join('\n');
}

/** Signatures and images are large, and not needed after the conversation. */
function stripForStorage(message: Message, refusedCalls: Set<ToolCall>): Message {
  if (message.role === 'assistant') {
    const calls = message.calls.map(
      (call): RecordedCall => (refusedCalls.has(call) ? { ...call, refused: true } : call),
    );
    return { ...message, calls, raw: undefined };
  }
  return message.role === 'tool'
    ? { ...message, results: message.results.map((result) => ({ ...result, images: undefined })) }
    : message;
}
