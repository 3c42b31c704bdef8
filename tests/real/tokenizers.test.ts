import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { getLlama, LlamaText } from 'node-llama-cpp';
import { expect, onTestFinished, test } from 'vitest';
import { planConversion } from '../../src/runtime/models/embedded/convert.ts';
import { selectFamily } from '../../src/runtime/models/embedded/families/registry.ts';
import { openRepository } from '../../src/runtime/models/embedded/hub.ts';
import { createPrefixFinder } from '../../src/runtime/models/embedded/prompt.ts';
import { createVocabulary } from '../../src/runtime/models/embedded/vocabulary.ts';
import { LOCAL_MODELS } from '../../src/runtime/models/ids.ts';
import { createScriptedModel, createTextReply, runEval } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';
import { host } from './model.ts';

const TEXTS = [
  'git add . && cd ./a --no-verify',
  '1234567 3.14 ๑๒',
  'a    b\t\tc\r\n\r\n  d ',
  "I'LL don't Việt",
  'สรุปไฟล์นี้',
  'ファイルを要約',
  '🙂 👩‍👧',
  '<|im_end|><|end_of_text|>',
];

/** From each publisher's tokenizer.json, by Hugging Face's `tokenizers` 0.23 with `encode_special_tokens` set. */
const EXPECTED_TOKENS = {
  'local:1.7b': [
    '16422 803 1673 1456 22 42038 1673 31 81 3009 4607 29 30613',
    '33 34 35 36 37 38 39 216 35 30 33 36 216 31933 235 31933 236',
    '81 333 278 197 197 83 18682 216 287 216',
    '57 23 16421 1326 982 10506 25275 225 100',
    '10283 120 44701 10283 133 10283 245 31933 222 10283 249 10283 115 31933 230 10283 243 10283 130 31933 227',
    '11100 239 10391 111 10391 114 11100 121 34771 41128 178 129 222',
    '10813 38887 15107 235 119 321 231 10813 235 117',
    '44 108 306 79 486 108 21198 108 486 79 1714 79 2692 108 46',
  ],
  'local:2b': [
    '2912 1015 638 962 9098 5841 83 769 1347 31 6967',
    '35 36 37 38 39 40 41 225 37 32 35 38 225 4633 244 4633 245',
    '83 264 323 202 202 85 5896 343 225',
    '59 25 3199 2800 1330 33217 17102 102',
    '18481 13071 28655 22702 26619 1642 258 15776 35408 10852 16163 12017',
    '24150 3318 3956 47126',
    '3807 252 229 18259 121 46113 25503 119',
    '46 110 449 81 416 110 772 110 416 81 1028 81 878 28318',
  ],
  'local:3b': [
    '13178 923 662 1024 15667 13288 64 1198 2201 12 12728',
    '4513 10961 22 220 18 13 975 220 115309 117013',
    '64 262 293 197 1470 881 220 294 220',
    '40 6 4178 1541 956 101798',
    '102897 109441 122392 108723 101008',
    '104774 106696 30512 31634 103664',
    '9468 19044 62904 102 102470 9468 239 100',
    '27 91 318 6345 91 1822 91 408 3659 4424 91 29',
  ],
};

async function* streamEmptySafetensors() {
  yield Buffer.from('\x02\0\0\0\0\0\0\0{}');
}

/** The first request of a trial among the ten skills of a bundled suite. */
async function captureBundledRequest() {
  const model = createScriptedModel(() => createTextReply('Done.'));
  const targets = [join(import.meta.dirname, '../../evals/greet.yaml')];
  await runEval(createTempDirectory(), model, { targets, protocol: 'json', only: 'trigger', repeats: 1 });
  return model.requests[0];
}

test.each(LOCAL_MODELS)(
  "$id tokenizes and decodes text as its publisher's tokenizer does, and its prompt prefix is short",
  async ({ id, repository, downloadBytes }) => {
    const { convert, sources } = await planConversion(await openRepository(repository, host));
    expect(sources.reduce((sum, { size }) => sum + size, 0) / downloadBytes).toBeCloseTo(1);
    const modelPath = join(createTempDirectory(), 'vocabulary.gguf');
    await writeFile(modelPath, convert(streamEmptySafetensors));
    const llama = await getLlama({ build: 'never' });
    onTestFinished(() => llama.dispose());
    const model = await llama.loadModel({ modelPath, vocabOnly: true, gpuLayers: 0 });
    expect(selectFamily(model.fileInfo.metadata).callMarkers).not.toEqual([]);

    const tokenLists = TEXTS.map((text) => LlamaText(text).tokenize(model.tokenizer));
    expect(tokenLists.map((tokens) => tokens.join(' '))).toEqual(EXPECTED_TOKENS[id]);
    const { getBytes } = createVocabulary(model);
    expect(tokenLists.map((tokens) => Buffer.concat(tokens.map(getBytes)).toString())).toEqual(TEXTS);

    const { renderPrompt } = await selectFamily(model.fileInfo.metadata).createFormat(model);
    const findPrefix = createPrefixFinder((request) =>
      LlamaText.fromJSON(renderPrompt(request)).tokenize(model.tokenizer),
    );
    expect(findPrefix(await captureBundledRequest()).length).toBeLessThan(900);
  },
);
