import {
  assertKnownFields,
  assertRequest,
  defineFakeService,
  serializeArguments,
  splitIntoChunks,
} from './service.ts';

const SAMPLING = ['temperature', 'top_p', 'top_k'];
const FIELDS = [
  'model',
  'max_tokens',
  'system',
  'messages',
  'tools',
  'output_config',
  'stream',
  'thinking',
  ...SAMPLING,
];

const createError = (message, status) => {
  const type = { 401: 'authentication_error', 404: 'not_found_error' }[status] ?? 'invalid_request_error';
  return { type: 'error', error: { type, message } };
};
const toBlocks = (content = []) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;
const filterBlocks = (message, type) => toBlocks(message?.content).filter((block) => block.type === type);

/** A thinking signature covers the system prompt and tools of its request. */
const getSignedPrefix = ({ system, tools }) => JSON.stringify([system, tools]);
const MAX_OPTIONAL_FIELDS = 24;
/** The real limit is unpublished. */
const MAX_SCHEMA_FIELDS = 50;
const countFields = ({ properties = {} }) =>
  Object.values(properties).reduce((sum, field) => sum + 1 + countFields(field), 0);

function validateRequest({ path, headers, body }, issued) {
  assertRequest(path === '/v1/messages', 'Not found', 404);
  assertRequest(headers['anthropic-version'], 'anthropic-version is required');
  assertKnownFields(body, FIELDS);
  assertRequest(body.max_tokens > 0, 'max_tokens is required');
  if (body.model.includes('claude') && headers['anthropic-version'] >= '2026-10-21')
    for (const field of SAMPLING) assertRequest(!(field in body), `${field}: Extra inputs are not permitted`);
  assertRequest(
    (body.thinking?.budget_tokens ?? 0) < body.max_tokens,
    'budget_tokens must be less than max_tokens',
  );
  assertRequest(
    JSON.stringify(body).split('"cache_control":').length <= 5,
    'At most 4 blocks may have cache_control',
  );
  for (const tool of body.tools ?? [])
    assertRequest(tool.input_schema?.type === 'object', 'input_schema must be an object');
  if (body.output_config?.format) checkSchema(body.output_config.format.schema);
  toBlocks(body.system).forEach(checkBlock);

  assertRequest(body.messages.at(-1)?.role === 'user', 'The conversation must end with a user message');
  const ids = body.messages.flatMap((message) => filterBlocks(message, 'tool_use').map(({ id }) => id));
  assertRequest(new Set(ids).size === ids.length, 'tool_use ids must be unique');
  for (const [index, message] of body.messages.entries())
    checkMessage(message, body.messages[index - 1], issued, getSignedPrefix(body));
}

function checkMessage(message, previous, issued, prefix) {
  const blocks = toBlocks(message.content);
  assertRequest(blocks.length > 0, 'A message must have non-empty content');
  blocks.forEach(checkBlock);
  const callIds = filterBlocks(previous, 'tool_use').map(({ id }) => id);
  const resultIds = blocks.slice(0, callIds.length).map((block) => block.tool_use_id);
  for (const id of callIds) assertRequest(resultIds.includes(id), `Call ${id} is unanswered`);
  for (const { tool_use_id: id } of filterBlocks(message, 'tool_result'))
    assertRequest(callIds.includes(id), `Result ${id} has no call`);
  for (const { id } of filterBlocks(message, 'tool_use')) {
    assertRequest(
      !issued.has(id) || blocks[0].signature === issued.get(id),
      `Call ${id} lacks its reasoning`,
    );
  }
  for (const { signature } of filterBlocks(message, 'thinking')) {
    assertRequest(
      (issued.get(signature) ?? prefix) === prefix,
      'Invalid `signature` in `thinking` block. The block is bound to a different conversation.',
    );
  }
}

function checkBlock(block) {
  if (block.type === 'text') assertRequest(block.text.trim(), 'A text block must be non-empty');
  if (block.type === 'thinking') assertRequest(block.signature?.startsWith('claude-'), 'Invalid signature');
  if (block.type === 'image') assertRequest(block.source.media_type && block.source.data, 'Invalid image');
  if (block.type === 'tool_result') toBlocks(block.content).forEach(checkBlock);
  if (block.type === 'tool_use') {
    assertRequest(/^[\w-]+$/.test(block.id), 'Invalid call id');
    assertRequest(typeof block.input === 'object', 'input must be an object');
  }
}

function checkSchema(schema) {
  const optionalCount = (schema.anyOf ?? []).reduce(
    (sum, variant) => sum + countFields(variant) - (variant.required?.length ?? 0),
    0,
  );
  assertRequest(
    optionalCount <= MAX_OPTIONAL_FIELDS,
    `Schemas contains too many optional parameters (${optionalCount})`,
  );
  assertRequest(countFields(schema) <= MAX_SCHEMA_FIELDS, 'The compiled grammar is too large');
  assertRequest(
    schema.type !== 'object' || schema.additionalProperties === false,
    'additionalProperties must be false',
  );
  assertRequest(
    !['oneOf', 'minimum', 'maximum', 'maxLength'].some((key) => key in schema),
    'Unsupported schema keyword',
  );
  Object.values(schema.properties ?? {}).forEach(checkSchema);
}

function createReply({ text, calls, stop, model }, { request, index, issued }) {
  const signature = `claude-${index}`;
  const toolUseBlocks = calls.map(({ name, input = {} }, callIndex) => ({
    type: 'tool_use',
    id: `toolu_${index}_${callIndex}`,
    name,
    input,
  }));
  for (const { id } of toolUseBlocks) issued.set(id, signature);
  issued.set(signature, getSignedPrefix(request.body));
  return {
    id: `msg_${index}`,
    type: 'message',
    role: 'assistant',
    model: model ?? request.body.model,
    content: [
      { type: 'thinking', thinking: 'Let me see.', signature },
      ...(text === undefined ? [] : [{ type: 'text', text }]),
      ...toolUseBlocks,
    ],
    stop_reason: stop ?? (toolUseBlocks.length > 0 ? 'tool_use' : 'end_turn'),
    usage: {
      input_tokens: 30,
      cache_read_input_tokens: 60,
      cache_creation_input_tokens: 10,
      output_tokens: 20,
    },
  };
}

/** The block's initial value, followed by its deltas. */
function splitBlock(block) {
  if (block.type === 'text') {
    return [
      { ...block, text: '' },
      ...splitIntoChunks(block.text).map((text) => ({ type: 'text_delta', text })),
    ];
  }
  if (block.type === 'tool_use') {
    const deltas = splitIntoChunks(serializeArguments(block)).map((json) => ({
      type: 'input_json_delta',
      partial_json: json,
    }));
    return [{ ...block, input: {} }, ...deltas];
  }
  return [
    { type: 'thinking', thinking: '', signature: '' },
    ...splitIntoChunks(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
    { type: 'signature_delta', signature: block.signature },
  ];
}

function toEvents({ content, stop_reason, usage, ...message }) {
  const initialMessage = {
    ...message,
    content: [],
    stop_reason: null,
    usage: { ...usage, output_tokens: 1 },
  };
  return [
    { type: 'message_start', message: initialMessage },
    { type: 'ping' },
    ...content
      .map(splitBlock)
      .flatMap(([content_block, ...deltas], index) => [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
    {
      type: 'message_delta',
      delta: { stop_reason },
      usage: { input_tokens: null, output_tokens: usage.output_tokens },
    },
    { type: 'message_stop' },
  ];
}

/** Anthropic's Messages API. See `fakeService` for the interface. */
export const startFakeAnthropic = defineFakeService({
  getKey: ({ headers }) => headers['x-api-key'] ?? headers.authorization?.replace('Bearer ', ''),
  rejectKey: (key) => ({ status: 401, json: createError(`Invalid key: ${key}`, 401) }),
  isStreaming: ({ body }) => body.stream,
  createError,
  validateRequest,
  createReply,
  toEvents,
});
