import type { Host } from '../host.ts';
import type { ModelCache } from '../models/cache.ts';
import { type ConnectOptions, validateModelId } from '../models/connect.ts';
import { parseModelId, tryParseModelId } from '../models/ids.ts';
import type { Message, Model, ModelInfo, Usage } from '../models/model.ts';
import { ModelError } from '../models/model-error.ts';
import { type Protocol, wrapWithTools } from '../models/protocol/tool-model.ts';
import { chooseSandbox, type SandboxChoice } from '../sandbox/choose.ts';
import type { SandboxName } from '../sandbox/sandbox.ts';
import { createToolkit, type Session } from '../session.ts';
import { loadSettings, loadUserSettings } from '../settings.ts';
import { discoverSkillsWith } from '../skills/additional.ts';
import type { FoundSkills } from '../skills/scan.ts';
import { askTool } from '../tools/ask.ts';
import { bashTool } from '../tools/bash.ts';
import { standardTools } from '../tools/standard.ts';
import { ToolError } from '../tools/tool.ts';
import { runTurn, type TurnEnd, type TurnEvent, type TurnOptions } from '../turn.ts';
import { type Approvals, requestApproval } from './approval.ts';
import { createApprovedBash } from './commands.ts';
import { type ApproveHosted, isSelfHostable, openWithConsent } from './consent.ts';
import { openProject, toGuestPath } from './project.ts';
import { createModelSwitch } from './recommendation.ts';

const DEFAULT_MAX_STEPS = 50;
/** Lower than an evaluation's, since the user is waiting and can resend the prompt. */
export const MAX_TRIES = 4;

export type ChatEvent = TurnEvent | { type: 'notice'; text: string };

export type ModelCall = Pick<ModelInfo, 'id' | 'local'> & { usage: Usage };

export interface TurnRecord {
  prompt: string;
  /** The user loaded the first of `loadedSkills`, as `/name` does. */
  isInvocation: boolean;
  loadedSkills: string[];
  /** Absent if the turn failed or was cancelled. */
  end?: TurnEnd;
}

export interface ChatOptions extends Omit<ConnectOptions, 'signal'> {
  /** Opened on the first turn, so that a chat can start and install skills while it is unavailable. */
  model: string | Model;
  protocol?: Protocol;
  /** The user's default, if a project's settings replaced it with `model`. */
  userModel?: string;
  /** An earlier conversation to continue. */
  messages?: Message[];
  /** Directories whose skills are offered in addition to the active ones. A function is called on every turn. */
  skillDirectories?: string[] | (() => string[]);
  sandbox: SandboxChoice;
  approvals: Approvals;
  /** Called before a local conversation is sent to a hosted model. Defaults to denial. */
  approveHosted?: ApproveHosted;
}

export interface SendOptions extends Pick<TurnOptions, 'invoke' | 'stream' | 'signal'> {
  onEvent(event: ChatEvent): void;
}

/** A conversation in the user's project. Skills and settings are reloaded on every turn. */
export interface Chat {
  sandbox: SandboxName;
  /** Returns the id of the model with which every turn starts. */
  getModelId(): string;
  /** Preserves the conversation. If the model cannot be opened, nothing changes. */
  setModel(id: string, signal?: AbortSignal): Promise<void>;
  send(prompt: string, options: SendOptions): Promise<TurnEnd>;
  discoverSkills(): Promise<FoundSkills>;
  getMessages(): Message[];
  getLastTurn(): TurnRecord | undefined;
  /** Every answered model call since the chat was opened. */
  getModelCalls(): ModelCall[];
  clear(): void;
  close(): Promise<void>;
}

/** The chat takes ownership of `modelCache`, and disposes of it on `close`. */
export async function createChat(
  options: ChatOptions,
  { host, modelCache }: { host: Host; modelCache: ModelCache },
): Promise<Chat> {
  const { approvals, approveHosted, protocol, skillDirectories } = options;
  let { userModel } = options;
  const customModel = typeof options.model === 'string' ? undefined : options.model;
  let modelId =
    typeof options.model === 'string' ? validateModelId(options.model, host).id : options.model.info.id;
  const sandbox = await chooseSandbox(options.sandbox, host);
  const project = await openProject(host);
  const tools = standardTools.map((tool) =>
    tool === bashTool ? createApprovedBash(project, approvals, host) : tool,
  );
  const context: Session['context'] = {
    sandbox,
    state: {},
    getFilesystem: () => project.getFilesystem(true),
    async beforeWrite(change) {
      if (!(await requestApproval({ type: 'file', access: 'write', ...change }, approvals)))
        throw new ToolError('The user did not allow this change. Do not try another way.');
    },
  };
  const loadedSkillNames = new Set<string>();
  const toolModels = new WeakMap<Model, Model>();
  let messages = [...(options.messages ?? [])];
  let lastTurn: TurnRecord | undefined;
  const modelCalls: ModelCall[] = [];
  const discoverSkills = () =>
    discoverSkillsWith(host, typeof skillDirectories === 'function' ? skillDirectories() : skillDirectories);

  async function openModel(id: string, overrides: ConnectOptions): Promise<Model> {
    const input = id === customModel?.info.id ? customModel : id;
    const model = await modelCache.open(input, { maxTries: MAX_TRIES, ...options, ...overrides });
    // A connection is disabled after repeated failures, but a chat must recover from an outage.
    const evictAndThrow = (error: unknown): never => {
      if (input === id && (error instanceof ModelError || !toolModels.has(model))) modelCache.evict(id);
      throw error;
    };
    const toolModel =
      toolModels.get(model) ??
      (await wrapWithTools(model, { protocol, signal: overrides.signal }).catch(evictAndThrow));
    toolModels.set(model, toolModel);
    return { ...toolModel, complete: (request) => toolModel.complete(request).catch(evictAndThrow) };
  }

  /** A project's settings replace the user's local default with a hosted model only with consent. */
  async function openDefaultModel(open: (id: string) => Promise<Model>, notify: (text: string) => void) {
    if (userModel && userModel !== modelId && isSelfHostable(userModel)) {
      if (!(await openWithConsent(parseModelId(modelId), { host, open, approveHosted }))) {
        notify(`[skipped ${modelId}: it is hosted, and your own setting is ${userModel}]`);
        modelId = parseModelId(userModel).id;
      }
    }
    userModel = undefined;
    return open(modelId);
  }

  async function send(prompt: string, { onEvent, ...turnOptions }: SendOptions): Promise<TurnEnd> {
    const turn: TurnRecord = { prompt, isInvocation: Boolean(turnOptions.invoke), loadedSkills: [] };
    lastTurn = turn;
    const { skills } = await discoverSkills();
    const settings = loadSettings(host);
    const refreshMounts = () =>
      project.refresh([...skills.filter(({ name }) => loadedSkillNames.has(name)), ...skills]);
    const open = (id: string) => openModel(id, { signal: turnOptions.signal });
    // A question ends the turn, and the user's next message answers it.
    const askTools = skills.some(({ body }) => body.includes(askTool.name)) ? [askTool] : [];
    const toolkit = createToolkit(skills, ({ dir }) => toGuestPath(dir), [...tools, ...askTools], 'original');
    const notify = (text: string) => onEvent({ type: 'notice', text });
    const session: Session = { model: await openDefaultModel(open, notify), toolkit, context, messages };
    // Naming a model in the user-level settings is consent to it.
    const userModelIds = Object.values(loadUserSettings(host).skillModels).flat();
    const modelSwitch = createModelSwitch(session, {
      host,
      open,
      notify,
      approveHosted: (id) =>
        userModelIds.some((choice) => tryParseModelId(choice)?.id === id) || (approveHosted?.(id) ?? false),
    });

    async function handleEvent(event: TurnEvent): Promise<void> {
      onEvent(event);
      const { id, local } = session.model.info;
      if (event.type === 'reply') modelCalls.push({ id, local, usage: event.reply.usage });
      if (event.type !== 'result' || event.outcome.effect?.type !== 'skill') return;
      const { name } = event.outcome.effect;
      loadedSkillNames.add(name);
      turn.loadedSkills.push(name);
      refreshMounts();
      const override = Object.hasOwn(settings.skillModels, name) ? settings.skillModels[name] : undefined;
      await modelSwitch.recommend(override ?? skills.find((skill) => skill.name === name)?.models ?? []);
    }

    refreshMounts();
    try {
      const maxSteps = settings.maxIterations ?? DEFAULT_MAX_STEPS;
      turn.end = await runTurn(session, prompt, { ...turnOptions, maxSteps, onEvent: handleEvent });
      return turn.end;
    } finally {
      closeTurn(messages);
      modelSwitch.revert();
    }
  }

  return {
    sandbox: sandbox.name,
    getModelId: () => modelId,
    async setModel(id, signal) {
      // An explicit model id implies consent to its download.
      modelId = (await openModel(id, { signal, approveDownload: undefined })).info.id;
      userModel = undefined;
    },
    send,
    discoverSkills,
    getMessages: () => messages,
    getLastTurn: () => lastTurn,
    getModelCalls: () => modelCalls,
    clear() {
      messages = [];
      lastTurn = undefined;
      context.state = {};
    },
    async close() {
      project.close();
      await modelCache[Symbol.asyncDispose]();
    },
  };
}

/** Ends an unanswered exchange, or the model would resume a cancelled request with the next prompt. */
function closeTurn(messages: Message[]): void {
  const role = messages.at(-1)?.role;
  if (role === 'user') messages.pop();
  if (role === 'tool') messages.push({ role: 'assistant', text: '(I was stopped here.)', calls: [] });
}
