import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  collectAgents,
  collectList,
  collectPrice,
  createIntegerParser,
  createProtocolOption,
  createSandboxOption,
  parseFraction,
  parsePositiveNumber,
} from './values.ts';

/** The flags of every command that runs trials. */
export function addTrialFlags(command: Command): Command {
  return command
    .option(
      '-m, --model <id>',
      "a model to test; repeat it for several (default: skillgauge.yaml's, else local)",
      collectList,
    )
    .option('--repeats <n>', 'trials of each case', createIntegerParser(1, 1000))
    .option('--max-cost <dollars>', 'stop before spending more than this', parsePositiveNumber)
    .option(
      '--price <id=in/out>',
      'dollars for a million tokens: ID=INPUT/OUTPUT[/CACHE_READ[/CACHE_WRITE]]',
      collectPrice,
    )
    .option('--seed <n>', 'use other random samples (default: 0)', createIntegerParser(0))
    .option(
      '--thinking <setting>',
      "off, on, low, medium or high (default: the suite's, else the model's)",
      parseThinking,
    )
    .addOption(createProtocolOption())
    .addOption(createSandboxOption())
    .option(
      '--concurrency <n>',
      'calls in flight per provider (default: 8 hosted, 1 local)',
      createIntegerParser(1, 1000),
    )
    .option('--timeout <seconds>', 'the timeout of one model call (default: 600)', parsePositiveNumber)
    .option(
      '--context <tokens>',
      'the maximum context length of a local model (default: 16384, embedded 32768)',
      createIntegerParser(256),
    )
    .option('--reports <directory>', 'where runs are stored (default: reports in the project root)')
    .option('-y, --yes', 'download the default model without asking')
    .option('--install-packages', "install the suites' Python and npm packages without asking")
    .option('--json', 'print the results as JSON');
}

/** The flags of commands that run the user's own suites. */
export function addSuiteFlags(command: Command): Command {
  return addTrialFlags(command)
    .option(
      '--agent <name>',
      'run the trials in claude-code, codex, gemini-cli, opencode, pi or builtin; repeat it for several',
      collectAgents,
    )
    .option('--minimal-agent', "remove the agents' bundled skills and optional tools, to fit a small context")
    .addOption(new Option('--only <kind>', 'run one kind of case').choices(['trigger', 'follow']))
    .option('--judge <id>', 'a model that grades prose expectations and instructions; `local` needs no key')
    .option('--plain', 'drop the prompt scaffolding for small models');
}

export function addThresholdFlags(command: Command): Command {
  return command
    .option('--min-fires <share>', 'the lowest trigger rate that passes', parseFraction)
    .option('--max-false-fires <share>', 'the highest false-positive rate that passes', parseFraction)
    .option('--min-follows <share>', 'the lowest follow rate that passes', parseFraction);
}

function parseThinking(text: string): boolean | string {
  if (/^(on|off|true|false)$/i.test(text)) return /^(on|true)$/i.test(text);
  if (/^(low|medium|high)$/i.test(text)) return text.toLowerCase();
  throw new InvalidArgumentError('Expected off, on, low, medium or high.');
}
