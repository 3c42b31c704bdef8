import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { getErrorMessage, InputError } from '../../errors.ts';
import type { Decoder } from '../decoding/decode.ts';
import { createDrafter } from '../decoding/draft.ts';
import type { Vocabulary } from '../decoding/vocabulary.ts';
import type { FullSampling, Model } from '../model.ts';
import { ModelError } from '../model-error.ts';
import { createGrowingContext } from './context.ts';
import type { ModelFamily } from './families/family.ts';
import { selectFamily } from './families/registry.ts';
import { generateReply, type ReplyGenerator } from './generate.ts';
import { importEngine } from './import-engine.ts';
import { createPrefixFinder } from './prompt.ts';
import { createVocabulary } from './vocabulary.ts';

interface LoadedModel extends ReplyGenerator {
  dispose(): Promise<void>;
}

interface EmbeddedOptions {
  id: string;
  file: string;
  /** The maximum context size in tokens. The model's trained context length also limits it. */
  contextLimit: number;
  cacheDir: string;
}

/** Applies to each setting that the GGUF file omits. */
const DEFAULT_SAMPLING: FullSampling = { temperature: 0.2, topP: 0.9, topK: 40, maxTokens: 1024 };
const DIGEST_SLICE_COUNT = 64;

/** Runs a GGUF model in this process, one request at a time. The weights are loaded on the first request. */
export async function openEmbeddedModel(options: EmbeddedOptions): Promise<Model> {
  const { id, file, contextLimit } = options;
  const { metadata, architectureMetadata } = await (await importEngine())
    .readGgufFileInfo(file, { readTensorInfo: false, logWarnings: false })
    .catch((error) => {
      const message = `${file} is not a GGUF model: ${getErrorMessage(error)}`;
      throw new InputError('no-model', message, 'Check the path.');
    });
  const family = selectFamily(metadata);
  const supportsThinking = family.supportsThinking(metadata);
  const fileSampling = (metadata.general as { sampling?: Record<string, number> }).sampling ?? {};
  const defaults: FullSampling = {
    ...DEFAULT_SAMPLING,
    temperature: fileSampling.temp ?? DEFAULT_SAMPLING.temperature,
    topP: fileSampling.top_p ?? DEFAULT_SAMPLING.topP,
    topK: fileSampling.top_k || DEFAULT_SAMPLING.topK,
    repeatPenalty: fileSampling.penalty_repeat ?? DEFAULT_SAMPLING.repeatPenalty,
    ...(supportsThinking && { thinking: false }),
  };
  const contextLength = Math.min(architectureMetadata.context_length ?? contextLimit, contextLimit);
  const capabilities = { local: true, tools: family.callMarkers.length > 0, schemas: true, vision: false };
  const digest = await computeFileDigest(file);
  const info = { id, provider: 'local', digest, ...capabilities, contextLength, sampling: defaults };
  let pendingModel: Promise<LoadedModel> | undefined;

  return {
    info: { ...info, unsupportedSampling: supportsThinking ? [] : ['thinking'] },
    async complete(request) {
      pendingModel ??= loadModel(options, family, contextLength, digest).catch((error) => {
        throw new ModelError(
          'no-model',
          `The embedded engine cannot load ${file}: ${getErrorMessage(error)}`,
        );
      });
      const sampling = { ...defaults, ...request.sampling };
      if (!supportsThinking || request.candidates) sampling.thinking = false;
      return generateReply(await pendingModel, { ...request, sampling });
    },
    async release() {
      const loaded = pendingModel?.catch(() => undefined);
      pendingModel = undefined;
      await (await loaded)?.dispose();
    },
  };
}

async function loadModel(
  { id, file, cacheDir }: EmbeddedOptions,
  family: ModelFamily,
  contextLength: number,
  digest: string,
): Promise<LoadedModel> {
  const { getLlama, LlamaLogLevel, LlamaText } = await importEngine();
  const llama = await getLlama({
    build: 'never',
    progressLogs: false,
    logLevel: LlamaLogLevel.error,
    // The default is at least 4, and more threads than cores is dozens of times slower.
    maxThreads: availableParallelism(),
  });
  const model = await llama.loadModel({ modelPath: file });
  const threads = Math.min(availableParallelism(), Math.max(2, llama.cpuMathCores));
  // On a CPU, flash attention is slower for a trial's short batches, and its rounding depends on the batch size.
  const flashAttention = llama.gpu ? 'auto' : false;
  const context = createGrowingContext({
    createSequence: (contextSize) =>
      model.createContext({ contextSize, threads, flashAttention }).then(
        (created) => created.getSequence(),
        (error) => {
          const message = `${id} cannot allocate a context of ${contextSize} tokens: ${getErrorMessage(error)}`;
          throw new ModelError('too-long', `${message} Try a lower --context.`);
        },
      ),
    maxSize: contextLength,
    cacheDirectory: join(cacheDir, 'openings'),
    engineKey: [digest, llama.gpu, llama.llamaCppRelease],
  });
  const createDecoder = (vocabulary: Vocabulary): Decoder => ({
    predict: context.predict,
    vocabulary,
    drafter: createDrafter(vocabulary),
  });
  const { renderPrompt, ...markers } = await family.createFormat(model);
  const tokenizePrompt: ReplyGenerator['tokenizePrompt'] = (request, thought) =>
    LlamaText.fromJSON(renderPrompt(request, thought)).tokenize(model.tokenizer);

  return {
    id,
    contextLength,
    callMarkers: family.callMarkers,
    ...markers,
    context,
    decoder: createDecoder(createVocabulary(model)),
    markupDecoder: createDecoder(createVocabulary(model, { decodesControlTokens: true })),
    tokenizePrompt,
    findPrefix: createPrefixFinder(tokenizePrompt),
    dispose: () => llama.dispose(),
  };
}

/** Hashes the size and evenly spaced slices of `file`. Hashing every byte would add seconds to each run. */
async function computeFileDigest(file: string): Promise<string> {
  await using handle = await open(file);
  const { size } = await handle.stat();
  const hash = createHash('sha256').update(String(size));
  for (let index = 0; index < DIGEST_SLICE_COUNT; index++)
    hash.update((await handle.read({ position: Math.floor((size * index) / DIGEST_SLICE_COUNT) })).buffer);
  return hash.digest('hex');
}
