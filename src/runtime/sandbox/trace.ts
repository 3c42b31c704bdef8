import { posix } from 'node:path';
import { parse } from 'shell-quote';
import { canRunCommands, getScriptPath, isTracedCommand, SHELL, TRACED_WRAPPER } from './executed.ts';
import type { CommandInvocation } from './sandbox.ts';

const RECORD_SEPARATOR = '\x1e';
const FIELD_SEPARATOR = '\x1f';

interface TraceEntry extends CommandInvocation {
  /** The source file of the command. */
  source: string;
  /** `$0` of the child shell that ran the command. Empty in the command line. */
  script?: string;
  pid: number;
  /** The subshell depth. */
  depth: number;
  /** The command substitution depth. */
  nesting: number;
}

/** Parses the trace that a script from `addTracing` wrote. */
export function readTrace(trace: string, output = ''): { executed: CommandInvocation[]; missing: string[] } {
  const entries: TraceEntry[] = [];
  const missing: string[] = [];
  const started = new Set<string>();
  const unstarted: string[] = [];
  for (const record of splitRecords(trace)) {
    // Bash repeats the first character of PS4 for each level of nesting.
    const nesting = record.lastIndexOf(RECORD_SEPARATOR, record.indexOf(FIELD_SEPARATOR));
    const [kind, ...fields] = record.slice(nesting + 1).split(FIELD_SEPARATOR);
    if (kind === 'missing') missing.push(...fields);
    if (kind === 'started') started.add(fields.join());
    if (kind === 'unstarted') unstarted.push(...fields);
    if (kind === 'xtrace') entries.push(parseXtraceRecord(fields, nesting));
    if (kind === 'debug') entries.push(parseDebugTrapRecord(fields));
  }
  // BASH_SOURCE has one of these values in the command line and in the functions that it defines.
  const topLevel = entries.filter(({ source, script }) =>
    ['', 'bash', 'main', 'environment', script].includes(source),
  );
  const executed = sortBySourceOrder(
    topLevel.filter(({ argv }) => isTracedCommand(argv) && argv[0] !== '__inspect'),
  );
  const reported = START_ERRORS.flatMap((pattern) =>
    [...output.matchAll(pattern)].map(([, path = '']) => path),
  );
  unstarted.push(...reported.filter((path) => !unstarted.includes(path)));
  const hasXtrace = entries.some(({ pid }) => pid > 0);
  const toInvocation = ({ argv, cwd, script }: TraceEntry): CommandInvocation => {
    const [name = ''] = argv;
    const path = getScriptPath(argv);
    // Each failure to start accounts for one invocation, so a retry after `chmod` counts.
    const failureIndex = path
      ? unstarted.findIndex((other) => other === path || other === posix.resolve(cwd, path))
      : -1;
    if (failureIndex >= 0) unstarted.splice(failureIndex, 1);
    const childrenTraced = path
      ? started.has(path)
      : hasXtrace && (SHELL.test(name) || TRACED_WRAPPER.test(name));
    return {
      argv,
      cwd,
      ...(script && { nested: true }),
      ...(failureIndex >= 0 ? { unstarted: true } : canRunCommands(argv) && { childrenTraced }),
    };
  };
  return { executed: executed.map(toInvocation), missing };
}

/** The messages with which Bash, `sh`, Python and Node report a script that they cannot start. */
const START_ERRORS = [
  /^(?:\S+: line \d+|\S*bash): (.+?): (?:Permission denied|No such file or directory|Is a directory|cannot execute.*|.*bad interpreter.*)$/gm,
  /^sh: 0: cannot open (.+?): /gm,
  /^\S*python[\d.]*: can't open file '(.+?)': /gm,
  /^Error: Cannot find module '(\/.+)'$/gm,
];

/** A multiline argument is written line by line, so records from other pipeline stages can interleave with it. */
function splitRecords(trace: string): string[] {
  const records: { text: string }[] = [];
  const unterminated: { text: string }[] = [];
  for (const line of trace.replace(/\n$/, '').split('\n')) {
    const startsRecord = line.startsWith(RECORD_SEPARATOR);
    const record = startsRecord ? { text: line } : (unterminated.pop() ?? records.at(-1));
    if (!record) continue;
    if (startsRecord) records.push(record);
    else record.text += `\n${line}`;
    const appendedText = startsRecord ? line.slice(line.lastIndexOf(FIELD_SEPARATOR)) : `'${line}`;
    if (record.text.includes(`${RECORD_SEPARATOR}xtrace`) && appendedText.replace(QUOTED, '').includes("'"))
      unterminated.push(record);
  }
  return records.map(({ text }) => text);
}

const QUOTED = /\$'((?:[^'\\]|\\.)*)'|'([^']*)'|\\(.)/gs;
const WORD = new RegExp(`(?:${QUOTED.source}|[^ ])+`, 'gs');
const ASSIGNMENT = /^\w+(\[.*?\])?\+?=/;
const COMPOUND = /^(for|select|case|\[\[|\(\() /;

function parseXtraceRecord(fields: string[], nesting: number): TraceEntry {
  const [pid, depth, source = '', script, cwd = '', line = ''] = fields;
  const words = ASSIGNMENT.test(line) || COMPOUND.test(line) ? [] : (line.match(WORD) ?? []);
  return { argv: words.map(unquote), cwd, source, script, pid: Number(pid), depth: Number(depth), nesting };
}

function unquote(word: string): string {
  return word.replace(QUOTED, (_, ansi, single, escaped) => single ?? escaped ?? unescapeAnsi(ansi));
}

const ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  E: '\x1b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** Decodes the body of `$'…'`, in which consecutive octal escapes are UTF-8 bytes. */
function unescapeAnsi(text: string): string {
  return text.replace(/(?:\\[0-7]{3})+|\\(.)/gs, (match, letter: string | undefined) => {
    if (letter) return ESCAPES[letter] ?? letter;
    const bytes = match.split('\\').slice(1);
    return Buffer.from(bytes.map((octal) => Number.parseInt(octal, 8))).toString();
  });
}

function parseDebugTrapRecord([source = '', cwd = '', line = '', ...variables]: string[]): TraceEntry {
  const values = new Map(variables.map((variable) => variable.split(/=(.*)/s, 2) as [string, string]));
  const redirections =
    /('[^']*'|"(?:[^"\\]|\\.)*"|\\.)|<<(?!<).*|(?:\b\d|&)?[<>]+[&|]? ?(?:"[^"]*"|'[^']*'|\S)+/gs;
  const commandText = COMPOUND.test(line) ? '' : line.replace(redirections, '$1');
  const words = parseWords(commandText, values);
  const nameIndex = words.findIndex((word) => !ASSIGNMENT.test(word));
  return { argv: nameIndex < 0 ? [] : words.slice(nameIndex), cwd, source, pid: 0, depth: 0, nesting: 0 };
}

function parseWords(line: string, values: Map<string, string>): string[] {
  try {
    return parse(line, (name) => values.get(name) ?? '').flatMap((word) => {
      if (typeof word === 'string') return [word];
      return 'pattern' in word ? [word.pattern] : [];
    });
  } catch {
    // shell-quote supports fewer forms of `${…}` than Bash does.
    return line.split(' ');
  }
}

/** Pipeline stages write their records in any order, but are forked left to right, so PIDs give the source order. */
function sortBySourceOrder(entries: TraceEntry[]): TraceEntry[] {
  // The records of a stage's own script can come between those of the other stages.
  const openGroups = new Map<string, TraceEntry[]>();
  const groups = entries.map((entry) => {
    const key = `${entry.nesting} ${entry.script}`;
    const open = openGroups.get(key);
    const group = open && open[0]?.depth === entry.depth ? open : [];
    openGroups.set(key, group);
    group.push(entry);
    return group;
  });
  const sorted = new Map(
    [...new Set(groups)].map((group) => [group, group.sort((a, b) => a.pid - b.pid).values()]),
  );
  return groups.map((group) => sorted.get(group)?.next().value as TraceEntry);
}

/** The not-found messages of `sh`, Bash 3.2 and `env`, which have no `command_not_found_handle` hook. */
const NOT_FOUND_PATTERNS = [
  /^\S+: (?:line )?\d+: (?:exec: )?([^\s/:]+): (?:command )?not found$/gm,
  /^(?:\/usr\/bin\/)?env: ['‘]?([^\s/:'’]+)['’]?: No such file or directory$/gm,
];

export function findMissingPrograms(output: string): string[] {
  return NOT_FOUND_PATTERNS.flatMap((pattern) =>
    [...output.matchAll(pattern)].flatMap((match) => match.slice(1)),
  );
}
