import {
  assertKnownFields,
  assertRequest,
  defineFakeService,
  serializeArguments,
  splitIntoChunks,
  USAGE,
} from './service.ts';

const FIELDS = ['model', 'messages', 'tools', 'format', 'stream', 'options', 'think', 'keep_alive'];
const NEWER_FIELDS = ['logprobs', 'top_logprobs', 'truncate', 'shift'];
const OPTIONS = ['num_ctx', 'num_predict', 'temperature', 'top_p', 'top_k', 'repeat_penalty', 'seed'];
const DEFAULT_CONTEXT = 4096;
const REPLY_START = '\n<assistant>';
const DEFAULTS = { tools: true, vision: false, contextLength: 32_768, parameters: '', version: '0.24.0' };

const addDefaultTag = (name) => (/:[^/]+$/.test(name) ? name : `${name}:latest`);
const countTokens = (messages) =>
  messages.reduce((sum, { content }) => sum + Math.ceil(content.length / 4), 0);

/**
 * Ollama 0.24, including the behaviours that can invalidate a measurement. Extends `defineFakeService`'s interface:
 * - options `tools` (default: true), `vision`, `thinks`, `contextLength`, `parameters` and `version` describe the
 *   model;
 * - options `showFields` and `listFields` add fields to the responses of `/api/show` and `/api/tags`;
 * - option `jinja` emulates a model whose template llama-server renders, as in later releases;
 * - option `predict(replyPrefix, messages)` enables rendered prompts and raw completions, which are `lookups`. It maps
 *   each next token to its probability. Option `rawPromptTokens` is the token count that they report;
 * - `request.visibleMessages` contains the messages that reach the model: no `tool` message unless it supports tools,
 *   and not the oldest ones if the prompt exceeds the context;
 * - a turn may have `thinking`, and `outputTokens`, the reported token count;
 * - a turn may have `topTokens`, which maps each alternative for its first token to its probability;
 * - a turn may have `tokens`, the tokens of its text. Each is a map like `topTokens`, whose first key was generated;
 * - a call that names an undeclared tool or does not parse is dropped. The logprobs still contain it, unless the turn
 *   sets `logprobs: false`.
 */
export function startFakeOllama(script, options = {}) {
  const model = { ...DEFAULTS, ...options };
  const installedNames = new Set(options.models?.map((entry) => addDefaultTag(entry.id ?? entry)));
  const assertInstalled = (name) => {
    assertRequest(
      !options.models || installedNames.has(addDefaultTag(name)),
      `model '${name}' not found`,
      404,
    );
    installedNames.add(addDefaultTag(name));
  };
  return defineFakeService({
    keyOptional: true,
    getKey: ({ headers }) => headers.authorization?.replace('Bearer ', ''),
    rejectKey: () => ({ status: 401, json: { error: 'unauthorized' } }),
    createError: (error) => ({ error }),
    isLookup: ({ path, body }) => path !== '/api/chat' || body._debug_render_only,
    handleLookup({ path, body }) {
      if (path === '/api/version') return { version: model.version };
      if (path === '/api/tags')
        return {
          models: [...installedNames].map((name) => ({
            name,
            model: name,
            digest: `digest-of-${name}`,
            ...model.listFields,
          })),
        };
      if (model.predict && path === '/api/chat')
        return { _debug_info: { rendered_template: JSON.stringify(body.messages) + REPLY_START } };
      if (model.predict && path === '/api/generate') return createRawReply(body, model);
      assertRequest(path === '/api/show', '404 page not found', 404);
      assertInstalled(body.model);
      return createShowResponse(model);
    },
    validateRequest(request) {
      assertInstalled(request.body.model);
      validateBody(request.body, model);
      request.visibleMessages = selectVisibleMessages(model, request.body);
    },
    createReply,
    isStreaming: ({ body }) => body.stream !== false,
    toEvents,
    streamType: 'application/x-ndjson',
    formatEvent: (event) => `${JSON.stringify(event)}\n`,
  })(script, options);
}

function createRawReply(body, { predict, rawPromptTokens = USAGE.input }) {
  assertKnownFields(body, ['model', 'prompt', 'raw', 'stream', 'options', 'think', ...NEWER_FIELDS]);
  assertRequest(body.raw && body.options.num_predict === 1, 'Only one raw token is emulated');
  const [messages, replyPrefix] = body.prompt.split(REPLY_START);
  const top_logprobs = Object.entries(predict(replyPrefix, JSON.parse(messages)))
    .slice(0, body.top_logprobs)
    .map(([token, probability]) => ({ token, logprob: Math.log(probability) }));
  const logprobs = [{ ...top_logprobs[0], top_logprobs }];
  return { response: top_logprobs[0].token, logprobs, done: true, prompt_eval_count: rawPromptTokens };
}

function createShowResponse({ tools, vision, thinks, contextLength, parameters, showFields }) {
  return {
    capabilities: [
      'completion',
      ...(tools ? ['tools'] : []),
      ...(vision ? ['vision'] : []),
      ...(thinks ? ['thinking'] : []),
    ],
    model_info: { 'general.architecture': 'gemma3', 'gemma3.context_length': contextLength },
    parameters: parameters || undefined,
    ...showFields,
  };
}

function validateBody(body, { tools, vision, thinks, jinja }) {
  assertRequest(thinks || !body.think, `"${body.model}" does not support thinking`);
  assertRequest(
    !(jinja && body.logprobs && body.tools && body.stream),
    'logprobs is not supported with tools + stream',
  );
  assertKnownFields(body, [...FIELDS, ...NEWER_FIELDS]);
  assertKnownFields(body.options ?? {}, OPTIONS);
  assertRequest(tools || !body.tools?.length, `${addDefaultTag(body.model)} does not support tools`);
  for (const { content, images, tool_calls: calls = [] } of body.messages) {
    assertRequest(typeof content === 'string', 'cannot unmarshal into a message of type string');
    assertRequest(vision || !images?.length, 'this model is missing data required for image input', 500);
    for (const call of calls)
      assertRequest(typeof call.function.arguments === 'object', 'arguments must be a map');
  }
}

function selectVisibleMessages({ tools, contextLength }, { messages, options, truncate }) {
  const contextTokens = Math.min(contextLength, options?.num_ctx ?? DEFAULT_CONTEXT);
  const visibleMessages = messages.filter(({ role }) => tools || role !== 'tool');
  assertRequest(
    truncate !== false || countTokens(visibleMessages) <= contextTokens,
    'the input length exceeds the context length',
  );
  while (countTokens(visibleMessages) > contextTokens) {
    const oldestIndex = visibleMessages.findIndex(({ role }) => role !== 'system');
    if (oldestIndex < 0 || oldestIndex === visibleMessages.length - 1) {
      return [
        { ...visibleMessages.at(-1), content: visibleMessages.at(-1).content.slice(-contextTokens * 4) },
      ];
    }
    visibleMessages.splice(oldestIndex, 1);
  }
  return visibleMessages;
}

function createReply(
  {
    text = '',
    thinking,
    calls,
    stop = 'stop',
    outputTokens,
    logprobs = true,
    topTokens = {},
    tokens: distributions,
  },
  { request },
) {
  const { body } = request;
  const parsed = calls.filter(
    ({ name, input }) => typeof input !== 'string' && body.tools?.some((tool) => tool.function.name === name),
  );
  const tags = calls
    .map(
      (call) => `<tool_call>{"name": "${call.name}", "arguments": ${serializeArguments(call)}}</tool_call>`,
    )
    .join('\n');
  const tokens =
    distributions?.map((distribution) => Object.keys(distribution)[0]) ??
    splitIntoChunks(`${thinking ? `<think>${thinking}</think>` : ''}${text}${tags}`);
  const toolCalls = parsed.map(({ name, input = {} }) => ({ function: { name, arguments: input } }));
  const toLogprob = (token, index) => {
    const distribution = (distributions ?? [topTokens])[index] ?? {};
    const topLogprobs = Object.entries(distribution)
      .slice(0, body.top_logprobs ?? 0)
      .map(([token, probability]) => ({ token, logprob: Math.log(probability) }));
    return {
      token,
      logprob: distributions ? Math.log(distribution[token]) : -0.1,
      top_logprobs: topLogprobs.length > 0 ? topLogprobs : undefined,
    };
  };
  return {
    model: body.model,
    message: {
      role: 'assistant',
      // The call parser runs only when tools are declared.
      content: body.tools?.length ? text : text + tags,
      thinking,
      tool_calls: toolCalls.length > 0 ? toolCalls : undefined,
    },
    logprobs: body.logprobs && logprobs ? tokens.map(toLogprob) : undefined,
    done: true,
    done_reason: stop,
    prompt_eval_count: USAGE.input,
    eval_count: outputTokens ?? tokens.length + 1,
  };
}

function toEvents({ message: { content, thinking, tool_calls }, logprobs, ...last }) {
  const createChunk = (message) => ({ message: { role: 'assistant', content: '', ...message }, done: false });
  return [
    ...splitIntoChunks(thinking).map((delta) => createChunk({ thinking: delta })),
    ...splitIntoChunks(content).map((delta) => createChunk({ content: delta })),
    { ...createChunk({ tool_calls }), logprobs },
    { ...createChunk({}), ...last },
  ];
}
