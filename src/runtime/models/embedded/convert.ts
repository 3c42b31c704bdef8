import { GGMLFileQuantizationType, GGUFValueType } from '@huggingface/gguf';
import * as z from 'zod';
import { InputError } from '../../errors.ts';
import type { ConversionConfig } from './families/family.ts';
import { MODEL_FAMILIES } from './families/registry.ts';
import { encodeHeader, encodePadding, encodeValues, type TypedMetadata } from './gguf.ts';
import type { HubFile, HubRepository } from './hub.ts';
import { type ByteReader, createByteReader, readTensorList, type Tensor } from './safetensors.ts';

export interface Conversion {
  sources: HubFile[];
  /** Yields a Q8_0 GGUF file while it reads the sources. It opens each one twice: first only for its header. */
  convert(openSource: (source: HubFile) => AsyncGenerator<Uint8Array>): AsyncIterable<Uint8Array>;
}

/** Maps each tensor's name, without its layer prefix and `.weight`, to its GGUF name. */
const TENSOR_NAMES: Record<string, string> = {
  'model.embed_tokens': 'token_embd',
  'model.norm': 'output_norm',
  lm_head: 'output',
  input_layernorm: 'attn_norm',
  post_attention_layernorm: 'ffn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
};

const configSchema = z.looseObject({
  hidden_size: z.number(),
  intermediate_size: z.number(),
  max_position_embeddings: z.number(),
  num_attention_heads: z.number(),
  num_hidden_layers: z.number(),
  num_key_value_heads: z.number(),
  rms_norm_eps: z.number(),
  rope_theta: z.number(),
  bos_token_id: z.number(),
  eos_token_id: z.number(),
  rope_scaling: z.null().optional(),
  torch_dtype: z.literal('bfloat16').optional(),
  dtype: z.literal('bfloat16').optional(),
  attention_bias: z.literal(false).optional(),
  mlp_bias: z.literal(false).optional(),
});

const tokenizerSchema = z.object({
  added_tokens: z.array(
    z.object({ id: z.number(), content: z.string(), special: z.boolean().default(true) }),
  ),
  model: z.object({
    vocab: z.record(z.string(), z.number()),
    merges: z.array(z.string().or(z.array(z.string()).transform((pair) => pair.join(' ')))),
  }),
});

const tokenizerKindSchema = z.object({
  model: z.object({ type: z.string().default('unnamed') }),
  pre_tokenizer: z
    .object({ type: z.string(), pretokenizers: z.array(z.object({ type: z.string() })).optional() })
    .nullish(),
});

type Config = z.infer<typeof configSchema>;

/** Selects a family's conversion from the repository's JSON files, before any weights are downloaded. */
export async function planConversion(hub: HubRepository, quant: string | undefined): Promise<Conversion> {
  const sources = hub.files.filter(({ path }) => /^model[-\w]*\.safetensors$/.test(path));
  if (sources.length === 0) rejectModel(hub, 'it has no safetensors either');
  if (quant && quant.toUpperCase() !== 'Q8_0') rejectModel(hub, `conversion produces Q8_0, not ${quant}`);
  const rawConfig = await hub.fetchJson('config.json');
  const conversion = selectConversion(hub, rawConfig);
  const config = parseSupported(hub, configSchema, rawConfig);
  const metadata = await buildMetadata(hub, config, conversion);

  const headRows = config.hidden_size / config.num_attention_heads;
  const chunkBytes = headRows * config.hidden_size * Uint16Array.BYTES_PER_ELEMENT;

  async function* convert(openSource: (source: HubFile) => AsyncGenerator<Uint8Array>) {
    const tensors: Tensor[] = [];
    for (const source of sources) {
      await using reader = createByteReader(openSource(source));
      tensors.push(...(await listTensors(hub, source, reader)));
    }
    yield encodeHeader(metadata, tensors);
    for (const source of sources) {
      await using reader = createByteReader(openSource(source));
      for (const { name, shape, byteCount } of await listTensors(hub, source, reader)) {
        // A chunk of an attention tensor is one head.
        for (let offset = 0; offset < byteCount; offset += chunkBytes) {
          const bits = new Uint16Array(
            (await reader.readBytes(Math.min(chunkBytes, byteCount - offset))).buffer,
          );
          yield encodeValues(/attn_[qk]\./.test(name) ? interleaveHalves(bits, headRows) : bits, shape);
        }
        yield encodePadding(shape);
      }
      await reader.drain();
    }
  }
  return { sources, convert };
}

/** The tensors of `source`, with their GGUF names. */
async function listTensors(hub: HubRepository, source: HubFile, reader: ByteReader): Promise<Tensor[]> {
  const tensors = await readTensorList(reader).catch((error) => {
    const isMalformed = [RangeError, SyntaxError, z.ZodError].some((type) => error instanceof type);
    if (!isMalformed) throw error;
    return rejectModel(hub, `the header of ${source.path} is invalid`);
  });
  return tensors.map((tensor) => {
    if (tensor.dtype !== 'BF16') rejectModel(hub, `its weights are ${tensor.dtype}, not BF16`);
    const [, layer, part = ''] = /^(?:model\.layers\.(\d+)\.)?(.+)\.weight$/.exec(tensor.name) ?? [];
    const name = TENSOR_NAMES[part] ?? rejectModel(hub, `its tensor ${tensor.name} is unknown`);
    return { ...tensor, name: `${layer ? `blk.${layer}.` : ''}${name}.weight` };
  });
}

function rejectModel(hub: HubRepository, reason: string): never {
  throw new InputError(
    'cannot-convert',
    `${hub.name} has no GGUF file, and cannot be converted: ${reason}.`,
    'Use a repository of GGUF files instead; their names usually end in -GGUF.',
  );
}

function parseSupported<T>(hub: HubRepository, schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  return data ?? rejectModel(hub, `its ${error?.issues[0]?.path.join('.')} is not supported`);
}

function selectConversion(hub: HubRepository, config: unknown): ConversionConfig {
  const [name] = parseSupported(hub, z.object({ architectures: z.array(z.string()) }), config).architectures;
  const conversions = MODEL_FAMILIES.flatMap(({ conversion }) => conversion ?? []);
  const supported = conversions.map(({ architecture }) => architecture.source).join(' or ');
  const conversion = conversions.find(({ architecture }) => architecture.source === name);
  return conversion ?? rejectModel(hub, `its architecture is ${name}, not ${supported}`);
}

async function readTokenizer(hub: HubRepository, expectedKind: string) {
  if (!hub.files.some(({ path }) => path === 'tokenizer.json')) rejectModel(hub, 'it has no tokenizer.json');
  const tokenizer = await hub.fetchJson('tokenizer.json');
  const { model, pre_tokenizer: preTokenizer } = parseSupported(hub, tokenizerKindSchema, tokenizer);
  const steps = (preTokenizer?.pretokenizers ?? [preTokenizer]).map((step) => step?.type ?? 'nothing');
  const kind = `${model.type} with ${steps.join('+')}`;
  if (kind !== expectedKind) rejectModel(hub, `its tokenizer is ${kind}, not ${expectedKind}`);
  return parseSupported(hub, tokenizerSchema, tokenizer);
}

async function readTemplate(hub: HubRepository): Promise<string> {
  if (hub.files.some(({ path }) => path === 'chat_template.jinja'))
    return hub.fetchText('chat_template.jinja');
  const { data } = z
    .object({ chat_template: z.string() })
    .safeParse(await hub.fetchJson('tokenizer_config.json'));
  return data?.chat_template ?? rejectModel(hub, 'it has no chat template');
}

/** Transformers' RoPE pairs row i of a head with row i + half; llama.cpp's pairs adjacent rows. */
function interleaveHalves(head: Uint16Array, rowCount: number): Uint16Array {
  const width = head.length / rowCount;
  const result = new Uint16Array(head.length);
  for (let row = 0; row < rowCount; row++) {
    const source = (row >> 1) + (row % 2) * (rowCount / 2);
    result.set(head.subarray(source * width, (source + 1) * width), row * width);
  }
  return result;
}

async function buildMetadata(hub: HubRepository, config: Config, conversion: ConversionConfig) {
  const { kind, model, pre, addBosToken } = conversion.tokenizer;
  const architecture = conversion.architecture.gguf;
  const tokenizer = await readTokenizer(hub, kind);
  const { ARRAY, BOOL, FLOAT32, INT32, STRING, UINT32 } = GGUFValueType;
  const [NORMAL, CONTROL, USER_DEFINED] = [1, 3, 4];
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = token;
  for (const { id, content } of tokenizer.added_tokens) tokens[id] = content;
  const tokenTypes = tokens.map(() => NORMAL);
  for (const { id, special } of tokenizer.added_tokens) tokenTypes[id] = special ? CONTROL : USER_DEFINED;
  const floatEntries = Object.entries(conversion.floatKeys ?? {}).map(([key, configKey]) => [
    `${architecture}.${key}`,
    { type: FLOAT32, value: parseSupported(hub, z.object({ [configKey]: z.number() }), config)[configKey] },
  ]);
  const toText = (value: string): TypedMetadata[string] => ({ type: STRING, value });
  const toUint = (value: number): TypedMetadata[string] => ({ type: UINT32, value });
  return {
    'general.architecture': toText(architecture),
    'general.name': toText(hub.name),
    'general.file_type': toUint(GGMLFileQuantizationType.Q8_0),
    'general.quantization_version': toUint(2),
    [`${architecture}.vocab_size`]: toUint(tokens.length),
    [`${architecture}.block_count`]: toUint(config.num_hidden_layers),
    [`${architecture}.context_length`]: toUint(config.max_position_embeddings),
    [`${architecture}.embedding_length`]: toUint(config.hidden_size),
    [`${architecture}.feed_forward_length`]: toUint(config.intermediate_size),
    [`${architecture}.attention.head_count`]: toUint(config.num_attention_heads),
    [`${architecture}.attention.head_count_kv`]: toUint(config.num_key_value_heads),
    [`${architecture}.attention.layer_norm_rms_epsilon`]: { type: FLOAT32, value: config.rms_norm_eps },
    [`${architecture}.rope.dimension_count`]: toUint(config.hidden_size / config.num_attention_heads),
    [`${architecture}.rope.freq_base`]: { type: FLOAT32, value: config.rope_theta },
    ...Object.fromEntries(floatEntries),
    'tokenizer.ggml.model': toText(model),
    'tokenizer.ggml.pre': toText(pre),
    'tokenizer.ggml.tokens': { type: ARRAY, subType: STRING, value: tokens },
    'tokenizer.ggml.token_type': { type: ARRAY, subType: INT32, value: tokenTypes },
    'tokenizer.ggml.merges': { type: ARRAY, subType: STRING, value: tokenizer.model.merges },
    'tokenizer.ggml.bos_token_id': toUint(config.bos_token_id),
    'tokenizer.ggml.eos_token_id': toUint(config.eos_token_id),
    'tokenizer.ggml.add_bos_token': { type: BOOL, value: addBosToken },
    'tokenizer.chat_template': toText(await readTemplate(hub)),
  };
}
