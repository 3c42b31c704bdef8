export type JsonSchema = Record<string, unknown>;

export interface ToolSpec {
  name: string;
  description: string;
  parameters: JsonSchema;
}

export interface ToolCall {
  id: string;
  name: string;
  input: Record<string, unknown>;
  /** The repairs that were applied to the call, if any. Other agents would reject the original. */
  repaired?: string;
  /** Why the arguments could not be parsed. The call is not executed, and this is returned as its result. */
  malformed?: string;
}

export interface Image {
  mediaType: 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp';
  base64: string;
}

export interface ToolResult {
  callId: string;
  name: string;
  text: string;
  isError: boolean;
  images?: Image[];
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  calls: ToolCall[];
  /**
   * The provider's original turn, with any signatures and reasoning. It is replayed unchanged to the model that
   * `source` names. For any other model, or if it is absent, the turn is rebuilt from `text` and `calls`.
   */
  raw?: { source: string; content: unknown };
}

export type Message =
  | { role: 'user'; text: string; images?: Image[] }
  | AssistantMessage
  | { role: 'tool'; results: ToolResult[] };

/** An omitted field is not sent, so the model's default applies. */
export interface Sampling {
  temperature?: number;
  topP?: number;
  topK?: number;
  repeatPenalty?: number;
  maxTokens?: number;
  /** Disables or enables reasoning before the reply, or sets its effort. */
  thinking?: boolean | 'low' | 'medium' | 'high';
}

export type FullSampling = Sampling & Required<Omit<Sampling, 'repeatPenalty' | 'thinking'>>;

export interface ModelRequest {
  system: string;
  messages: Message[];
  tools: ToolSpec[];
  /** Constrains the reply's text to JSON of this shape. */
  schema?: JsonSchema;
  sampling?: Sampling;
  /** Ignored by providers that do not support seeds. */
  seed?: number;
  signal?: AbortSignal;
  /** Receives the reply's text as it is generated. */
  onText?: (delta: string) => void;
  /** Invalidates the text passed to `onText`: the request is retried, and its reply is not streamed. */
  onRestart?: () => void;
  /** The caller needs only calls to these tools, so generation may stop once the reply cannot contain one. */
  callsOnly?: string[];
  /** When it returns true, a local model stops generating, with `stop: 'cut'`. */
  shouldStop?: (textSoFar: string) => boolean;
  /** How many leading `messages` are identical in every conversation with this `system`, and so can be cached. */
  prefixMessageCount?: number;
  /** Omits the few-shot examples of a prompted protocol, which use our own tools. */
  noExamples?: boolean;
  /** The request may be repeated with another seed, so the adapter should compute `deterministicFromOffset`. */
  mayRepeat?: boolean;
  /** Disables speculative decoding, early stops and all caches: one forward pass for each token. */
  noShortcuts?: boolean;
  /** Possible replies, whose first tokens differ. Requests `ModelReply.probabilities`: see `requestProbabilities`. */
  candidates?: string[];
  /** The only JSON value that `schema` allows. Requests `ModelReply.tokens`: see `requestSkillProbability`. */
  forcedReply?: string;
  /** The start of the reply. Requests only the token that follows it, in `ModelReply.tokens`. Only Ollama supports it. */
  replyPrefix?: string;
}

/** `input` is the whole prompt, cached tokens included; `output` includes reasoning. */
export interface Usage {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** The server reported no valid counts, so they are estimated from the text length. */
  estimated?: true;
  /** The part of `output` that was reused from an earlier repeat's reply instead of being generated. */
  sharedOutput?: number;
}

/** Why generation ended. `malformed`: the model attempted a tool call that cannot be parsed. */
export type StopReason = 'done' | 'cut' | 'length' | 'refusal' | 'malformed';

/** A token, and its probability at temperature 1 before any schema is applied. */
export interface TokenProbability {
  text: string;
  probability: number;
}

export interface ReplyToken extends TokenProbability {
  /** The most probable tokens at this position. */
  alternatives: TokenProbability[];
}

export interface ModelReply {
  message: AssistantMessage;
  stop: StopReason;
  usage: Usage;
  /** The model name in the response, unless it is the requested name or a dated form of it. */
  answeredBy?: string;
  /** The offset in `message.text` from which every seed would generate the same remaining text. */
  deterministicFromOffset?: number;
  /** For each of `ModelRequest.candidates`, the probability of its first token. Absent if the model reports none. */
  probabilities?: number[];
  /** The tokens of `ModelRequest.forcedReply`, or the one after `replyPrefix`. Absent if the model reports no probabilities. */
  tokens?: ReplyToken[];
}

export interface ModelInfo {
  /** The id that selects this model, with any alias resolved. */
  id: string;
  provider: string;
  /** The server's base URL, without credentials. */
  endpoint?: string;
  /** Identifies the weights and template. Absent if the model can change while its name stays the same. */
  digest?: string;
  /** The weights according to the server's model listing. Unlike `digest`, it does not stop trials from expiring. */
  weights?: string;
  /** Runs on the user's own hardware: free, and one request at a time. */
  local: boolean;
  /** Supports native tool calls. Absent if only a probe request can determine it. */
  tools?: boolean;
  /** Supports a reply schema. Absent if only a probe request can determine it. */
  schemas?: boolean;
  vision: boolean;
  contextLength?: number;
  /** Present if shortcuts are disabled for a local model. */
  shortcuts?: false;
  /** The known defaults for fields that a request omits. */
  sampling: Sampling;
  /** Settings that the service rejects or ignores for this model. They are never sent. */
  unsupportedSampling?: (keyof Sampling)[];
}

export interface Model {
  info: ModelInfo;
  /** The number of servers that run this local model, if more than one. */
  serverCount?: number;
  /** Rejects with a `ModelError`, or with any value once `request.signal` is aborted. */
  complete(request: ModelRequest): Promise<ModelReply>;
  /** Frees memory. The model loads again if it is used again. */
  release?(): Promise<void>;
}
