// npm run bench -- [NAME…] [--OPTION VALUE…]. The method is in docs/measurements.md.
import { availableParallelism, cpus } from 'node:os';
import { Argument, program } from 'commander';

/** Each is a module in this directory, whose default export prints its results. */
const BENCHMARKS = [
  'start',
  'overhead',
  'providers',
  'cache',
  'rerun',
  'wide',
  'workbench',
  'trigger',
  'follow',
  'statements',
];
/** Run only when named, since they take far longer than the rest. */
const OPT_IN_BENCHMARKS = ['agreement', 'agents', 'judge'];

program
  .addArgument(new Argument('[names...]').choices([...BENCHMARKS, ...OPT_IN_BENCHMARKS]).default(BENCHMARKS))
  .option('--model <id>', 'the real model, which must be downloaded already (default: local:1.7b)')
  .option('--temperature <number>', "the real model's temperature under Ollama")
  .option('--max-tokens <n>', "the reply limit in the Modelfile, and in agreement's embedded suites")
  .option('--repeats <n>', 'agreement: the trials of each case')
  .option('--reports <directory>', "the directory that stores the real model's runs and transcripts")
  .option('--only <text>', 'run only the rows whose name contains this text (trigger: a regular expression)')
  .option('--judge <id>', 'judge: the model, which must be downloaded already (default: local)')
  .option('--seed <n>', 'wide: generate other inputs')
  .option('--times <n>', 'wide: the scale factor (default: 10)')
  .action(async (names, options) => {
    console.log(
      `${availableParallelism()} × ${cpus()[0].model}, ${process.platform}, Node ${process.version}`,
    );
    for (const name of names) {
      console.log(`\n## ${name}\n`);
      await (await import(`./${name}.ts`)).default(options);
    }
  });
await program.parseAsync();
