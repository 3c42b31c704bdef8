import { hash, randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { GGMLQuantizationType, gguf } from '@huggingface/gguf';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { encodeValues } from '../../src/runtime/models/embedded/gguf.ts';
import { ensureWeights, findWeightsFile } from '../../src/runtime/models/embedded/weights.ts';
import { REPOSITORY, startFakeHub } from '../support/fakes/hub.ts';
import { startHttpServer } from '../support/server.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

const MB = 2 ** 20;
const WEIGHTS = randomBytes(4096);

async function startHub(files, intercept) {
  const hub = await startFakeHub(files, intercept);
  const cacheDir = createTempDirectory();
  const host = { cwd: cacheDir, home: cacheDir, cacheDir, env: { HF_ENDPOINT: hub.url } };
  const modelDirectory = join(cacheDir, 'models');
  return {
    ...hub,
    host,
    fetchWeights: (options = {}, name = REPOSITORY) => ensureWeights(name, host, options),
    listCachedFiles: () =>
      existsSync(modelDirectory) ? readdirSync(modelDirectory, { recursive: true }) : [],
  };
}

describe('downloading', () => {
  test.each([
    ['', 'a-Q4_K_M.gguf'],
    [':q8_0', 'a-Q8_0.gguf'],
  ])('owner/tiny%s is %s, fetched once', async (quant, path) => {
    const files = { 'a-Q8_0.gguf': WEIGHTS, 'a-Q4_K_M.gguf': randomBytes(99), 'mmproj-Q8_0.gguf': WEIGHTS };
    const { fetchWeights, listCachedFiles, close } = await startHub(files);
    const file = await fetchWeights({}, REPOSITORY + quant);
    close();
    expect(await fetchWeights({}, REPOSITORY + quant)).toBe(file);
    expect(readFileSync(file)).toEqual(files[path]);
    expect(listCachedFiles()).toEqual([basename(file)]);
  });

  test('nothing is fetched until its size is approved', async () => {
    const { fetchWeights, listCachedFiles, ranges } = await startHub({ 'a.gguf': WEIGHTS });
    const approveDownload = (name, bytes) => Promise.reject(new Error(`${name} ${bytes}`));
    await expect(fetchWeights({ approveDownload })).rejects.toThrow('owner/tiny 4096');
    expect([listCachedFiles(), ranges]).toEqual([[], []]);
  });

  test('an interrupted download leaves no model, and resumes', async () => {
    const large = randomBytes(12 * MB);
    let isStalled = true;
    const { fetchWeights, host, ranges } = await startHub({ 'a.gguf': large }, ({ part }, response) => {
      if (isStalled) response.write(part.subarray(0, MB));
      return isStalled;
    });
    const controller = new AbortController();
    const pendingDownload = fetchWeights({ signal: controller.signal });
    const workDirectory = join(host.cacheDir, 'models/owner--tiny.gguf.download');
    const getPartSize = () => readFileSync(join(workDirectory, readdirSync(workDirectory)[0])).length;
    await expect.poll(getPartSize).toBe(MB);
    controller.abort();
    await expect(pendingDownload).rejects.toMatchObject({ name: 'AbortError' });
    expect(findWeightsFile(REPOSITORY, host)).toBeUndefined();

    isStalled = false;
    ranges.length = 0;
    expect(readFileSync(await fetchWeights()).equals(large)).toBe(true);
    expect(ranges).toEqual([MB]);
  });

  test('a dropped connection is retried from the last byte', async () => {
    const { fetchWeights, ranges } = await startHub(
      { 'a.gguf': WEIGHTS },
      ({ firstByte, part }, response) => {
        if (firstByte === 0) response.write(part.subarray(0, 1000), () => response.socket.end());
        return firstByte === 0;
      },
    );
    expect(readFileSync(await fetchWeights())).toEqual(WEIGHTS);
    expect(ranges.length).toBe(2);
  });

  test('a server that ignores the range still completes a partial file', async () => {
    const { fetchWeights, host, url } = await startHub({ 'a.gguf': WEIGHTS });
    const mirror = await startHttpServer(async ({ path }, response) => {
      response.end(Buffer.from(await (await fetch(url + path)).arrayBuffer()));
    });
    host.env.HF_ENDPOINT = mirror.url;
    const partPath = `models/owner--tiny.gguf.download/${hash('sha256', WEIGHTS)}.part`;
    host.cacheDir = createTempDirectory({ [partPath]: WEIGHTS.subarray(0, 100) });
    expect(readFileSync(await fetchWeights())).toEqual(WEIGHTS);
  });

  test.each([
    [
      ':Q8_0',
      ['dflash-gemma-Q8_0.gguf', 'eagle3-gemma-Q8_0.gguf', 'MTP/mtp-gemma-Q8_0.gguf'],
      'gemma-Q8_0.gguf',
    ],
    ['', ['imatrix_unsloth.gguf', 'gemma.imatrix.gguf'], 'gemma-F16.gguf'],
    ['', [], 'gemma-imatrix-Q4_K_M.gguf'],
    [':UD-Q4_K_XL', ['gemma-Q4_K_XL.gguf'], 'gemma-UD-Q4_K_XL.gguf'],
  ])('owner/tiny%s skips %j for %s', async (quant, otherPaths, path) => {
    const otherFiles = Object.fromEntries(otherPaths.map((other) => [other, randomBytes(9)]));
    const { fetchWeights } = await startHub({ ...otherFiles, [path]: WEIGHTS });
    expect(readFileSync(await fetchWeights({}, REPOSITORY + quant))).toEqual(WEIGHTS);
  });

  test('a draft head is not used in place of a split model', async () => {
    const { fetchWeights } = await startHub({
      'a-Q8_0-00001-of-00002.gguf': WEIGHTS,
      'mtp-a-Q8_0.gguf': WEIGHTS,
    });
    await expect(fetchWeights()).rejects.toMatchObject({ code: 'no-model' });
  });

  test.each([401, 403])('HTTP %i for a listed file names the licence and HF_TOKEN', async (status) => {
    const json = [{ path: 'a.gguf', size: 9, lfs: { oid: hash('sha256', WEIGHTS) } }];
    const gated = await startHttpServer(({ path }) =>
      path.startsWith('/api') ? { json } : { status, json: {} },
    );
    const host = { cacheDir: createTempDirectory(), env: { HF_ENDPOINT: gated.url } };
    await expect(ensureWeights(REPOSITORY, host, {})).rejects.toMatchObject({
      code: 'hub-refused',
      hint: expect.stringMatching(/licence.*HF_TOKEN/),
    });
  });

  test('a file with the wrong hash is deleted, and the next attempt downloads it again', async () => {
    let corrupt = true;
    const { fetchWeights, listCachedFiles } = await startHub(
      { 'a.gguf': WEIGHTS },
      ({ part }, response) => corrupt && response.end(Buffer.alloc(part.length)),
    );
    await expect(fetchWeights()).rejects.toMatchObject({ code: 'bad-download' });
    expect(listCachedFiles()).toEqual(['owner--tiny.gguf.download']);
    corrupt = false;
    expect(readFileSync(await fetchWeights())).toEqual(WEIGHTS);
  });

  test("HF_TOKEN is sent only to the hub's origin", async () => {
    const listAuthHeaders = ({ requests }) => [
      ...new Set(requests.map(({ headers }) => headers.authorization)),
    ];
    const direct = await startHub({ 'a.gguf': WEIGHTS });
    direct.host.env.HF_TOKEN = 'secret';
    await direct.fetchWeights();
    expect(listAuthHeaders(direct)).toEqual(['Bearer secret']);

    const store = await startHub({ 'a.gguf': WEIGHTS });
    const hub = await startHttpServer(({ path }) => ({
      status: 302,
      headers: { location: store.url + path },
    }));
    store.host.env = { HF_ENDPOINT: hub.url, HF_TOKEN: 'secret' };
    expect(readFileSync(await store.fetchWeights())).toEqual(WEIGHTS);
    expect([listAuthHeaders(hub), listAuthHeaders(store)]).toEqual([['Bearer secret'], [undefined]]);
  });

  test('concurrent calls download the file once', async () => {
    const { fetchWeights, listCachedFiles, ranges } = await startHub({ 'a.gguf': WEIGHTS });
    const [first, second] = await Promise.all([fetchWeights(), fetchWeights()]);
    expect([second, ranges, listCachedFiles()]).toEqual([first, [0], [basename(first)]]);
  });

  test('each failure has a specific error', async () => {
    const { fetchWeights, host, close } = await startHub({
      'a-Q2_K.gguf': WEIGHTS,
      'a-F16.gguf': 'not hashed',
    });
    await expect(fetchWeights({}, 'owner/other')).rejects.toMatchObject({ code: 'hub-refused' });
    await expect(fetchWeights()).rejects.toThrow('It has: a-Q2_K.gguf, a-F16.gguf');
    await expect(fetchWeights({}, `${REPOSITORY}:F16`)).rejects.toThrow('no SHA-256');
    host.cacheDir = createTempDirectory({ models: 'a file' });
    await expect(fetchWeights({}, `${REPOSITORY}:Q2_K`)).rejects.toMatchObject({ code: 'cannot-store' });
    close();
    await expect(fetchWeights()).rejects.toMatchObject({
      code: 'hub-unreachable',
      hint: expect.stringContaining('ollama/'),
    });
    host.env.HF_ENDPOINT = 'mirror';
    await expect(fetchWeights()).rejects.toMatchObject({ code: 'bad-url' });
  });
});

const toBfloat16 = (values) => Uint16Array.from(new Uint32Array(values.buffer), (word) => word >>> 16);
const encodeTensor = (values, shape) => encodeValues(toBfloat16(values), shape);

function decodeQ8Block(bytes, offset = 0) {
  const scale = new DataView(bytes.buffer, bytes.byteOffset).getFloat16(offset, true);
  return {
    scale,
    values: [...Int8Array.from(bytes.subarray(offset + 2, offset + 34))].map((step) => step * scale),
  };
}

/** Every value in a row is the row's 1-based index. */
function createSafetensors(shapes) {
  const [header, data] = [{ __metadata__: { format: 'pt' } }, []];
  for (const [name, shape] of Object.entries(shapes)) {
    const [readRowValues, width = 1] = shape;
    header[`${name}.weight`] = {
      dtype: 'BF16',
      shape,
      data_offsets: [data.length * 2, (data.length + readRowValues * width) * 2],
    };
    const values = Float32Array.from(
      { length: readRowValues * width },
      (_, index) => Math.floor(index / width) + 1,
    );
    data.push(...toBfloat16(values));
  }
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([
    Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer),
    json,
    Buffer.from(Uint16Array.from(data).buffer),
  ]);
}

const createTinyModel = ({ config, tokenizer } = {}) => ({
  'model-00001-of-00002.safetensors': createSafetensors({
    'model.embed_tokens': [3, 32],
    'model.norm': [32],
  }),
  'model-00002-of-00002.safetensors': createSafetensors({
    'model.layers.0.self_attn.k_proj': [8, 32],
    'model.layers.0.self_attn.v_proj': [8, 32],
  }),
  'config.json': {
    architectures: ['LlamaForCausalLM'],
    ...{ hidden_size: 32, intermediate_size: 64, max_position_embeddings: 128, num_hidden_layers: 1 },
    ...{ num_attention_heads: 8, num_key_value_heads: 2, rms_norm_eps: 1e-5, rope_theta: 1e4 },
    ...{ bos_token_id: 0, eos_token_id: 0, ...config },
  },
  'tokenizer.json': {
    added_tokens: [{ id: 0, content: '<end>' }],
    pre_tokenizer: { type: 'Sequence', pretokenizers: [{ type: 'Digits' }, { type: 'ByteLevel' }] },
    model: { type: 'BPE', vocab: { Ġ: 1, ĠĠ: 2 }, merges: [['Ġ', 'Ġ']] },
    ...tokenizer,
  },
  'tokenizer_config.json': { chat_template: '{{ messages }}' },
});

describe('converting', () => {
  test('safetensors are converted to one GGUF file, and the sources are deleted', async () => {
    const { fetchWeights, listCachedFiles } = await startHub(createTinyModel());
    const reports = [];
    const file = await fetchWeights({ onDownload: (progress) => reports.push(progress) });
    expect(listCachedFiles()).toEqual(['owner--tiny.gguf']);
    expect(reports.at(-1).done).toBe(reports.at(-1).total);

    const { metadata, tensorInfos, tensorDataOffset } = await gguf(file, { allowLocalFile: true });
    expect(metadata).toMatchObject({
      'llama.attention.head_count_kv': 2,
      'tokenizer.ggml.pre': 'smollm',
      'tokenizer.ggml.tokens': ['<end>', 'Ġ', 'ĠĠ'],
      'tokenizer.ggml.token_type': [3, 1, 1],
      'tokenizer.ggml.merges': ['Ġ Ġ'],
      'tokenizer.ggml.add_bos_token': false,
    });
    const { F32, Q8_0 } = GGMLQuantizationType;
    expect(tensorInfos).toMatchObject([
      { name: 'token_embd.weight', shape: [32n, 3n], dtype: Q8_0 },
      { name: 'output_norm.weight', shape: [32n], dtype: F32 },
      { name: 'blk.0.attn_k.weight' },
      { name: 'blk.0.attn_v.weight' },
    ]);
    const [, norm, keys, values] = tensorInfos.map(({ offset }) =>
      readFileSync(file).subarray(Number(tensorDataOffset + offset)),
    );
    const readRowValues = (bytes) =>
      Array.from({ length: 8 }, (_, row) => Math.round(decodeQ8Block(bytes, row * 34).values[0]));
    expect(norm.readFloatLE(31 * 4)).toBe(32);
    expect(readRowValues(keys)).toEqual([1, 3, 2, 4, 5, 7, 6, 8]);
    expect(readRowValues(values)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  });

  test.each([
    [{ config: { architectures: ['Qwen3ForCausalLM'] } }, 'architecture is Qwen3ForCausalLM'],
    [{ config: { rope_scaling: { factor: 8 } } }, 'rope_scaling'],
    [{ config: { dtype: 'float16' } }, 'dtype'],
    [{ tokenizer: { pre_tokenizer: { type: 'Metaspace' } } }, 'tokenizer is BPE with Metaspace'],
  ])('%j is rejected with the reason, before the weights are downloaded', async (change, expectedMessage) => {
    const { fetchWeights, ranges } = await startHub(createTinyModel(change));
    await expect(fetchWeights()).rejects.toMatchObject({
      code: 'cannot-convert',
      message: expect.stringContaining(expectedMessage),
    });
    expect(ranges).toEqual([]);
  });

  test.each([
    [
      'GraniteForCausalLM',
      { attention_multiplier: 0.5, embedding_multiplier: 12, residual_multiplier: 0.25, logits_scaling: 8 },
      [{ type: 'ByteLevel' }],
      {
        'granite.attention.scale': 0.5,
        'granite.embedding_scale': 12,
        'granite.residual_scale': 0.25,
        'granite.logit_scale': 8,
      },
    ],
    ['SmolLM3ForCausalLM', {}, [{ type: 'Split' }, { type: 'ByteLevel' }], { 'smollm3.block_count': 1 }],
  ])("%s gets its family's metadata", async (architecture, config, pretokenizers, expected) => {
    const added_tokens = [
      { id: 0, content: '<end>', special: true },
      { id: 3, content: '<think>', special: false },
    ];
    const { fetchWeights } = await startHub({
      ...createTinyModel({
        config: { architectures: [architecture], ...config },
        tokenizer: { added_tokens, pre_tokenizer: { type: 'Sequence', pretokenizers } },
      }),
      'chat_template.jinja': Buffer.from('{{ separate }}'),
    });
    expect((await gguf(await fetchWeights(), { allowLocalFile: true })).metadata).toMatchObject({
      ...expected,
      'tokenizer.ggml.token_type': [3, 1, 1, 4],
      'tokenizer.chat_template': '{{ separate }}',
    });
  });

  test('tensors are converted before their file is complete, and an interrupted conversion resumes', async () => {
    const files = {
      ...createTinyModel(),
      'model-00002-of-00002.safetensors': createSafetensors({ lm_head: [1024, 32] }),
    };
    let isStalled = true;
    const { fetchWeights, host, listCachedFiles } = await startHub(files, ({ firstByte, part }, response) => {
      const stalls = isStalled && part.length > 1000;
      if (stalls) response.write(part.subarray(0, Math.max(0, 50_000 - firstByte)));
      return stalls;
    });
    const controller = new AbortController();
    const pendingDownload = fetchWeights({ signal: controller.signal });
    const convertedPath = join(host.cacheDir, 'models/owner--tiny.gguf.download/converted.part');
    await expect.poll(() => readFileSync(convertedPath).length).toBeGreaterThan(20_000);
    controller.abort();
    await expect(pendingDownload).rejects.toMatchObject({ name: 'AbortError' });
    expect(listCachedFiles()).not.toContain('owner--tiny.gguf');

    isStalled = false;
    const uninterrupted = await startHub(files);
    expect(readFileSync(await fetchWeights())).toEqual(readFileSync(await uninterrupted.fetchWeights()));
  });

  test.each([
    [-1, 'bad-download'],
    [8, 'cannot-convert'],
  ])('a corrupt byte at index %i fails with %s, and the next attempt succeeds', async (index, code) => {
    let isCorrupt = true;
    const { fetchWeights, host } = await startHub(
      createTinyModel(),
      ({ part }, response) => isCorrupt && response.end(part.with(index, 0)),
    );
    await expect(fetchWeights()).rejects.toMatchObject({ code });
    expect(findWeightsFile(REPOSITORY, host)).toBeUndefined();
    isCorrupt = false;
    // Each corrupt shard that was already stored is detected by one attempt.
    expect(await fetchWeights().catch(() => fetchWeights())).toBe(findWeightsFile(REPOSITORY, host));
  });

  // Trial keys include the file's digest, so any change to its bytes invalidates stored trials.
  test('the converted bytes are unchanged', async () => {
    const { fetchWeights } = await startHub(createTinyModel());
    expect(hash('sha256', readFileSync(await fetchWeights()))).toMatchInlineSnapshot(
      `"ca9e1f5b3f86c410b398688aa0ac642dcee0c5e0d939e02ddde2e1be0aaacf05"`,
    );
  });

  test('a Q8_0 scale halfway between two float16 values is rounded up', () => {
    const values = new Float32Array(32).fill(127 * 2 ** -25);
    expect(decodeQ8Block(encodeTensor(values, [1, 32])).scale).toBe(2 ** -24);
  });

  test('Q8_0 rounds the scale to float16, and each value to within half a step', () => {
    const block = fc.array(fc.integer({ min: -255, max: 255 }), { minLength: 32, maxLength: 32 });
    fc.assert(
      fc.property(block, fc.integer({ min: -30, max: 8 }), (integers, power) => {
        const original = Float32Array.from(integers, (value) => value * 2 ** power);
        const step = Math.max(...original.map(Math.abs)) / 127;
        const { scale, values } = decodeQ8Block(encodeTensor(original, [1, 32]));
        const rounding = Math.max(2 ** -25, step * 2 ** -11);
        expect(Math.abs(scale - step)).toBeLessThanOrEqual(rounding);
        const errors = values.map((value, index) => Math.abs(value - original[index]));
        expect(Math.max(...errors)).toBeLessThanOrEqual(step / 2 + 127 * rounding);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});
