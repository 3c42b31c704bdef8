// The entries of a run directory.

export const HEADER_FILE = 'run.json';
/** One trial per line, appended as it ends. A later line with the same trial id replaces an earlier one. */
export const TRIALS_FILE = 'trials.jsonl';
/** The planned trial keys, so that a search for reusable trials can skip the run without parsing it. */
export const KEYS_FILE = 'keys.txt';
/** Large fixtures, each stored once under its SHA-256. */
export const FIXTURES_DIRECTORY = 'fixtures';
/** The system prompts, tools and few-shot examples of the built-in loop's trials. */
export const PROMPTS_FILE = 'prompts.json';
/** One label per line. */
export const LABELS_FILE = 'labels.txt';
/** Every file that skillgauge writes to a run directory, except fixtures. */
export const RUN_FILES = [
  HEADER_FILE,
  TRIALS_FILE,
  KEYS_FILE,
  PROMPTS_FILE,
  LABELS_FILE,
  'report.html',
  '.gitignore',
];

/** The subdirectory of the reports directory with the runs of `eval --prompt`. */
export const AD_HOC_DIRECTORY = 'ad-hoc';
