import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { listRuns } from '../../src/eval/store/list.ts';
import { readRun } from '../../src/eval/store/read.ts';
import { createZipBytes } from '../../tests/install/fixture.ts';
import { startFakeChatCompletions } from '../../tests/support/fakes/chat-completions.ts';
import { startFakeOllama } from '../../tests/support/fakes/ollama.ts';
import { writeFiles } from '../../tests/support/temp-directory.ts';
import { CLI_PATH, measureProcess } from '../support/process.ts';
import { generateCatalogue, generateSkillFiles, generateSuite } from './files.ts';
import { storeEarlierRuns, storeShards } from './history.ts';
import { createModelScript } from './model.ts';
import { createArray, createTextGenerator } from './words.ts';

/** The default size of each dimension. */
export const DEFAULT_SIZE = {
  /** In the project. They all compete, and each has a suite. The marketplace lists twenty times as many. */
  skills: 10,
  /** Trigger cases in each suite, with one follow case for every ten. */
  cases: 20,
  /** Stored runs of the whole project. */
  runs: 20,
  /** Sentences in each reply and in each script's output. */
  output: 10,
  /** Sections in each SKILL.md, and files beside it. */
  size: 12,
  /** Skills in the zip or repository that is installed. */
  archive: 15,
};

const prefixPaths = (directory, files) =>
  Object.entries(files).map(([path, bytes]) => [`${directory}/${path}`, bytes]);

/** Creates a project in a git repository under the empty directory `root`, and starts its fake model servers. */
export async function createProjectFixture(root, shape, seed) {
  const words = createTextGenerator(seed);
  const cwd = join(root, 'project');
  const names = createArray(shape.skills, (index) => `${words.name()}-${index}`);
  const model = await startFakeChatCompletions(createModelScript(shape, seed));
  const ollama = await startFakeOllama(undefined, { models: ['gemma3:12b', 'qwen3:8b'] });
  const env = {
    PATH: process.env.PATH,
    HOME: join(root, 'home'),
    NO_COLOR: '1',
    OPENAI_COMPAT_BASE_URL: model.url,
    OLLAMA_BASE_URL: ollama.url,
  };
  const processOptions = { cwd, env, extendEnv: false };
  const runGit = (...args) =>
    execa('git', ['-c', 'user.name=B', '-c', 'user.email=b@example.com', ...args], processOptions);

  async function createRepository(directory, files) {
    writeFiles(directory, files);
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']])
      await runGit('-C', directory, ...args);
  }

  /** Times a Node process with `args`. */
  function runNode(args) {
    model.requests.length = 0;
    return measureProcess(args, processOptions);
  }

  await createRepository(cwd, generateProjectFiles(names, shape, words));
  let [firstEval, bundleFiles] = [];
  return {
    ...{ cwd, env, runNode, skill: names[0] },

    /** Runs `eval` once and returns its timing. Also derives earlier runs and shards from that run. */
    evaluate() {
      firstEval ??= runNode([CLI_PATH, 'eval']).then(async (timing) => {
        const run = await readRun(listRuns(join(cwd, 'reports'))[0]);
        storeEarlierRuns(run, shape.runs - 1, join(cwd, 'reports'));
        storeShards(run, join(root, 'shards'));
        return timing;
      });
      return firstEval;
    },

    /** Puts other skills in ../bundle.zip and in the repository ../bundle. */
    async publish() {
      if (bundleFiles) return;
      bundleFiles = Object.fromEntries(
        createArray(shape.archive, (index) =>
          prefixPaths(`skills/b-${index}`, generateSkillFiles(`b-${index}`, DEFAULT_SIZE, words)),
        ).flat(),
      );
      writeFileSync(join(root, 'bundle.zip'), await createZipBytes(bundleFiles));
      await createRepository(join(root, 'bundle'), bundleFiles);
    },

    /** Reverts a command's changes to the project, except for stored runs. */
    async reset() {
      await runGit('checkout', '.');
      await runGit('clean', '-fd');
    },

    close() {
      model.close();
      ollama.close();
    },
  };
}

function generateProjectFiles(names, shape, words) {
  return {
    '.gitignore': '/reports/\n',
    'skillgauge.yaml': 'models: [oai/fake]\nprices: { oai/fake: { input: 0, output: 0 } }\n',
    '.thclaws/settings.json': JSON.stringify({ model: 'oai/fake', marketplaceUrl: 'catalogue.json' }),
    'catalogue.json': generateCatalogue(20 * shape.skills, words),
    ...Object.fromEntries(
      names.flatMap((name) => [
        ...prefixPaths(`.thclaws/skills/${name}`, generateSkillFiles(name, shape, words)),
        [`evals/${name}.yaml`, generateSuite(name, shape, words)],
      ]),
    ),
  };
}
