import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CLAUDE_CODE } from '../../../../runtime/agents/records/claude-code.ts';
import { type Host, readEnv } from '../../../../runtime/host.ts';
import { classifyHttpStatus, ModelError } from '../../../../runtime/models/model-error.ts';
import { loadSkill, SKILL_FILE, type Skill } from '../../../../runtime/skills/skill.ts';
import { removeDirectory } from '../../../../runtime/temporary-directory.ts';
import { truncateLine } from '../../../../runtime/text.ts';
import type { TurnEnd } from '../../../../runtime/turn.ts';
import { NO_USAGE } from '../../../data/cost.ts';
import type { ModelRecord } from '../../../data/run.ts';
import { addAgent, LOGIN_PROVIDER } from '../../../data/runner-id.ts';
import type { PlannedTrial } from '../../../plan/plan.ts';
import type { Runner, RunnerContext } from '../runner.ts';
import { listSteps, parseEvent, type StreamEvent, toUsage } from './events.ts';
import { createHostExecutor, getDirectoryName, TRIAL_ARGS, writeSkillStubs } from './program.ts';

export interface LoginOptions {
  /** Passed to `claude --model`. */
  modelName: string;
  version: string;
  concurrency?: number;
  timeoutMs?: number;
}

/** Plan limits assume one person's ordinary use. */
const DEFAULT_CONCURRENCY = 2;
const DEFAULT_TIMEOUT_MS = 300_000;
const TURN_ENDS: Record<string, TurnEnd> = { max_tokens: 'length', refusal: 'refusal' };

/** Runs trigger trials in the user's signed-in Claude Code, which calls its vendor directly. */
export function createLoginRunner(options: LoginOptions, host: Host): Runner {
  const { modelName, version, concurrency = DEFAULT_CONCURRENCY } = options;
  const record: ModelRecord = {
    ...{ id: modelName, provider: LOGIN_PROVIDER, local: false, vision: true, protocol: 'native', help: [] },
    sampling: {},
    unsupportedSampling: ['temperature', 'topP', 'topK', 'repeatPenalty', 'maxTokens', 'thinking'],
  };
  return {
    record: addAgent(record, { name: 'claude-code', version }),
    concurrency,
    confirmsLoads: true,
    async runTrial(trial, context) {
      const { prompt } = trial.testCase;
      if (/^\s*\//.test(prompt))
        throw new ModelError(
          'rejected',
          'claude-code would run a prompt that starts with "/" as a command; reword it',
        );
      assertNotShadowed(trial.skill, host);
      const { events, stderr } = await runClaudeCode(trial, options, host, context);
      await recordEvents(events, trial, context);
      return context.hasFired() ? 'cut' : getTurnEnd(events, stderr);
    },
  };
}

/** Claude Code prefers a personal skill to a project's skill of the same name. */
function assertNotShadowed(skill: Skill, host: Host): void {
  const configDirectory = readEnv(host, 'CLAUDE_CONFIG_DIR') ?? join(host.home, '.claude');
  const file = join(configDirectory, 'skills', getDirectoryName(skill), SKILL_FILE);
  const copy = existsSync(file) ? loadSkill(file, 'user').skill : undefined;
  if (copy && (['description', 'whenToUse', 'manualOnly'] as const).some((key) => copy[key] !== skill[key]))
    throw new ModelError(
      'rejected',
      `your personal skill ${skill.name} has another description, and claude-code would list that one; update or remove it`,
    );
}

async function runClaudeCode(
  { testCase, toolkit, maxSteps }: PlannedTrial,
  { modelName, timeoutMs = DEFAULT_TIMEOUT_MS }: LoginOptions,
  host: Host,
  { mountPool, signal }: RunnerContext,
): Promise<{ events: StreamEvent[]; stderr: string }> {
  await using resources = new AsyncDisposableStack();
  const directory = resources.adopt(mountPool.createDirectory(), (path) => void removeDirectory(path));
  writeSkillStubs(directory, toolkit.skills);
  const args = [...TRIAL_ARGS, '--model', modelName, '--max-turns', String(maxSteps)];
  const subprocess = createHostExecutor(host)(CLAUDE_CODE.command, args, {
    cwd: directory,
    input: testCase.prompt,
    timeout: timeoutMs,
    cancelSignal: signal,
  });
  const events: StreamEvent[] = [];
  let streamError: unknown;
  for await (const line of subprocess) {
    try {
      if (!streamError) events.push(validateEvent(parseEvent(line)));
    } catch (error) {
      streamError = error;
      subprocess.kill();
    }
  }
  const { timedOut, stderr, exitCode, signal: exitSignal } = await subprocess;
  signal?.throwIfAborted();
  if (streamError) throw streamError;
  if (timedOut)
    throw new ModelError('timeout', `claude-code did not finish in ${timeoutMs / 1000} s; raise --timeout`);
  return { events, stderr: stderr || `it exited with ${exitCode ?? exitSignal}` };
}

/** Managed settings, or a later version, could add tools despite the flags. */
function validateEvent(event: StreamEvent): StreamEvent {
  if (event.subtype !== 'init' || event.tools.join() === 'Skill') return event;
  throw new ModelError(
    'load-failed',
    `claude-code must offer only the Skill tool, but it offers: ${event.tools.join(', ') || 'none'}`,
  );
}

async function recordEvents(
  events: StreamEvent[],
  { testCase, toolkit }: PlannedTrial,
  { messages, emitEvent }: RunnerContext,
): Promise<void> {
  messages.push({ role: 'user', text: testCase.prompt });
  for (const { message, results } of listSteps(events)) {
    messages.push(message);
    await emitEvent({ type: 'reply', reply: { message, stop: 'done', usage: NO_USAGE } });
    if (results.length > 0) messages.push({ role: 'tool', results });
    for (const call of message.calls) {
      if (call.name !== 'Skill' || !results.some(({ callId, isError }) => callId === call.id && !isError))
        continue;
      const name = String(call.input.name).trim().replace(/^\//, '');
      const skill = toolkit.skills.find((candidate) => getDirectoryName(candidate) === name);
      await emitEvent({ type: 'skill-loaded', name: skill?.name ?? name });
    }
  }
  const usage = events.findLast(({ type }) => type === 'result')?.usage;
  if (usage) await emitEvent({ type: 'usage', usage: toUsage(usage) });
}

/** Throws a `ModelError` unless the model finished its turn or used all its steps. */
function getTurnEnd(events: StreamEvent[], stderr: string): TurnEnd {
  const result = events.findLast(({ type }) => type === 'result');
  if (result?.subtype === 'error_max_turns') return 'cut';
  if (result?.stop_reason === 'refusal' || (result && !result.is_error && listSteps(events).length > 0))
    return TURN_ENDS[result.stop_reason ?? ''] ?? 'done';
  const status = result?.api_error_status;
  // Claude Code has already retried, so a 429 is the plan's usage limit.
  const kind = status === 429 ? 'quota' : status ? classifyHttpStatus(status) : 'rejected';
  throw new ModelError(kind, `claude-code failed: ${truncateLine(result?.result || stderr, 300)}`);
}
