import type { ExecResult } from 'just-bash';
import { findMatch, type Invocation, isDirectory, readInputs } from './invocation.ts';
import { findAwkGap, findJqGap, findRegexGap, findSedGap } from './languages.ts';

type Gap = string | false | undefined;

/** The subset of a program that just-bash emulates correctly, verified against the real program. */
interface Emulation {
  /** As for `parseInvocation`. Absent if the arguments are not options in getopt's syntax. */
  options?: string;
  /** Finds a gap before the program runs, since the program may modify its input. */
  checkInput?(invocation: Invocation): Gap | Promise<Gap>;
  checkResult?(invocation: Invocation, result: ExecResult): Gap;
}

const NON_ASCII = /[^\0-\x7f]/;
const DIGITS = '0 1 2 3 4 5 6 7 8 9';
const getValue = ({ options }: Invocation, name: string) => options.get(name)?.at(-1) ?? '';

async function checkAscii(paths: string[], { context }: Invocation): Promise<Gap> {
  return NON_ASCII.test((await readInputs(paths, context)).join()) && 'on non-ASCII text';
}

/** The first operand is the script, unless `-e` is set. */
export function splitScripts({ options, operands }: Invocation): [scripts: string[], paths: string[]] {
  const scripts = options.get('e');
  return scripts ? [scripts, operands] : [operands.slice(0, 1), operands.slice(1)];
}

async function checkCount(invocation: Invocation, lineCount: RegExp): Promise<Gap> {
  const { options, operands } = invocation;
  if (options.has('n') && !lineCount.test(getValue(invocation, 'n')))
    return `-n ${getValue(invocation, 'n')}`;
  if (!options.has('c')) return operands.find((operand) => operand.startsWith('+'));
  return /^\d+$/.test(getValue(invocation, 'c'))
    ? checkAscii(operands, invocation)
    : `-c ${getValue(invocation, 'c')}`;
}

async function checkDestination({ operands, context }: Invocation): Promise<Gap> {
  const destination = operands.at(-1) ?? '';
  return destination.endsWith('/') && !(await isDirectory(destination, context)) && 'to a missing directory';
}

const curl: Emulation = {
  options: `X=/request H=/header d=/data data-raw= data-binary= data-urlencode= G/get u=/user A=/user-agent o=/output
    O/remote-name I/head i/include s/silent S/show-error f/fail L/location m=/max-time connect-timeout= w=/write-out`,
  checkInput(invocation) {
    if (!/^https?:\/\/[^\s{[]+$/.test(invocation.operands.join(' '))) return 'without exactly one plain URL';
    if (getValue(invocation, 'o') === '-') return '-o -';
    const format = getValue(invocation, 'w');
    if (format && invocation.options.has('f')) return '-w with -f';
    return findMatch(format, /%(?!\{(http_code|content_type|url_effective|size_download)\})\S*|\\[^n]/);
  },
  checkResult: (_, { exitCode, stderr }) => exitCode === 1 && (stderr.trim() || 'with these options'),
};

const grep: Emulation = {
  options: `i/ignore-case v/invert-match c/count n/line-number l/files-with-matches L o/only-matching q/quiet w x
    E F P h r/recursive R e= m= A= B= C= include= exclude= exclude-dir=`,
  async checkInput(invocation) {
    const { options } = invocation;
    const [patterns, paths] = splitScripts(invocation);
    if ([...'ABC'].some((name) => options.has(name)) && paths.length > 1) return 'context across files';
    if (options.has('F')) return undefined;
    const pattern = patterns.join('\n');
    const gap = options.has('P')
      ? findMatch(pattern, /\(\?[^:]|\\[^dwsSWDbK\W]/)
      : findRegexGap(pattern, options.has('E') ? '+?' : '');
    return gap ?? ((options.has('w') || /\[:|\\[wWb]/.test(pattern)) && checkAscii(paths, invocation));
  },
  checkResult: (_, { stderr }) => findMatch(stderr, /invalid regular expression/),
};

const FIND_PRIMARY =
  /^(?:-(?:i?name|path|newer|maxdepth|mindepth)\0[^\0]*|-type\0[fdl]|-mtime\0[-+]\d+|-size\0(?:\+\d+[kMG]?|[-+]?\d+c|0)|-perm\0\d+|-printf\0(?:[^%\0]|%[fpPs])*|-exec\0(?:(?:\{\}|(?:(?!\{\})[^\0])*)\0)+?[;+]\0$|-(?:o|a|or|and|not|empty|prune|print0?|delete|depth)|[!()])(?:\0|$)/;

function checkFind({ args }: Invocation): Gap {
  const start = args.findIndex((arg) => /^[-!(]/.test(arg));
  let expression = start < 0 ? '' : `${args.slice(start).join('\0')}\0`;
  while (FIND_PRIMARY.test(expression)) expression = expression.replace(FIND_PRIMARY, '');
  return expression.replaceAll('\0', ' ').trim();
}

function checkDate(invocation: Invocation): Gap {
  const date = getValue(invocation, 'd');
  const day = /^(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?$/.exec(date)?.[1];
  if (day ? !new Date(day).toJSON()?.startsWith(day) : !/^(@\d+|now|yesterday|tomorrow|)$/.test(date))
    return `-d ${date}`;
  if (invocation.context.env.get('TZ') !== 'UTC') return 'in a time zone';
  const format = invocation.operands.join(' ').replaceAll('%%', '');
  return findMatch(format, /%[^aAbBdDeFHIjmMpRsSTuVwyYzZ]/);
}

function checkPrintf({ args }: Invocation): Gap {
  const text = args.join(' ');
  if (/%-?\d+s/.test(text) && NON_ASCII.test(text)) return 'padding of non-ASCII text';
  // JavaScript rounds an exact tie up, and C rounds it to even.
  const precisions = text.match(/(?<=%[-+\d]*\.)\d+(?=f)/g) ?? [];
  const isTie = (arg: string) =>
    precisions.some((digits) => Math.abs(Number(arg) * 2 ** (+digits + 1)) % 2 === 1);
  return args.some(isTie) ? 'rounding of a tie' : findMatch(text, /\\x[89a-f][\da-f]|\\0?[23][0-7]{2}/i);
}

function checkXargs(invocation: Invocation): Gap {
  const { options, context } = invocation;
  const input = String(context.stdin);
  if (!input.trim()) return !options.has('r') && !options.has('I') && 'on empty input';
  if (options.has('0') || options.has('d')) return undefined;
  return (options.has('I') ? /['"\\ \t]/ : /['"\\]/).test(input) && 'on input with quotes or blanks';
}

const shell: Emulation = {
  checkInput: ({ args: [first = ''] }) => first !== '-c' && findMatch(first, /^-.+/),
};
const checksum: Emulation = { options: '' };

/** A program that is absent from this table is reported whenever it runs. */
export const EMULATIONS: Record<string, Emulation> = {
  awk: {
    options: 'F= v=',
    checkInput: (invocation) =>
      findMatch(invocation.options.get('v')?.join(' ') ?? '', /\b(O?FS|O?RS|OFMT)=/) ??
      findMatch(getValue(invocation, 'F'), /^[.*+?^$|]$/) ??
      invocation.operands.slice(1).find((operand) => /^(\w+=|-$)/.test(operand)) ??
      findAwkGap(invocation.operands[0] ?? ''),
    checkResult: (_, { stderr }) => findMatch(stderr, /(?<=^awk: )(?!.*(No such file|EOF)).*/),
  },
  base64: { options: 'd/decode w=' },
  basename: { options: 's=' },
  bash: shell,
  cat: { options: 'n b s A E T v' },
  chmod: {
    checkInput: ({ args }) => {
      const [mode = ''] = args.filter((arg) => arg !== '-R');
      return !/^(0?[0-7]{3}|[-+]x|([ugoa]+[-+=][rwx]*,?)+)$/.test(mode) && mode;
    },
  },
  comm: { options: '1 2 3' },
  cp: {
    options: 'r/recursive R n p',
    checkInput: checkDestination,
    checkResult: (_, { stderr }) => stderr.includes('into itself') && 'of a directory into its parent',
  },
  cut: {
    options: 'd= f= c= s',
    async checkInput(invocation) {
      const { options, operands, context } = invocation;
      const list = getValue(invocation, 'f') || getValue(invocation, 'c');
      const indexes = list.match(/\d+/g)?.map(Number) ?? [];
      if (indexes.some((value, index) => value <= (indexes[index - 1] ?? 0))) return `with the list ${list}`;
      if (options.has('c')) return checkAscii(operands, invocation);
      const lines = (await readInputs(operands, context)).join('\n').match(/.+/g) ?? [];
      const undelimited = lines.some((line) => !line.includes(getValue(invocation, 'd') || '\t'));
      return undelimited && indexes[0] !== 1 && !options.has('s') && 'on a line without the delimiter';
    },
  },
  date: { options: 'u/utc d=/date R', checkInput: checkDate },
  diff: { options: 'q/brief i s u' },
  dirname: { options: '' },
  echo: {},
  egrep: {
    ...grep,
    checkInput: (invocation) =>
      grep.checkInput?.({ ...invocation, options: new Map(invocation.options).set('E', []) }),
  },
  env: {
    checkInput: ({ args }) =>
      args.every((arg) => arg.includes('=')) ? 'without a command' : findMatch(args[0] ?? '', /^-[^u].*/),
  },
  expand: { options: '' },
  expr: { checkInput: ({ args }) => args.find((arg) => arg === ':' || arg === 'match') },
  false: {},
  find: { checkInput: checkFind },
  fold: { options: 'w= s', checkInput: (invocation) => checkAscii(invocation.operands, invocation) },
  curl,
  grep,
  gunzip: { options: 'c k f' },
  gzip: { options: 'c d k f 9' },
  head: { options: `n=/lines c= q v ${DIGITS}`, checkInput: (invocation) => checkCount(invocation, /^\d+$/) },
  join: { options: 'a= v= t= o= 1= 2=' },
  jq: {
    checkInput: ({ args }) =>
      args.find(
        (arg) =>
          /^-./.test(arg) &&
          !/^(-[rcenSsRM]+|--(arg|argjson|tab|raw-output|compact-output|slurp))$/.test(arg),
      ),
    checkResult({ args }, { stdout, stderr }) {
      const isValue = (index: number) =>
        args.slice(Math.max(0, index - 2), index).some((arg) => arg.startsWith('--arg'));
      const filter = args.find((arg, index) => !arg.startsWith('-') && !isValue(index)) ?? '.';
      return (
        findJqGap(filter, stdout) ??
        findMatch(stderr, /(Unexpected|Expected) (?!.*(EOF|JSON)).* at position \d+/)
      );
    },
  },
  ln: {
    options: 's f n v',
    checkInput: async ({ options, operands, context }) =>
      options.has('s')
        ? (await isDirectory(operands[1] ?? '.', context)) && 'into a directory'
        : 'without -s',
  },
  ls: { options: '1 a A d r R F S t' },
  md5sum: checksum,
  mkdir: { options: 'p/parents' },
  mktemp: { options: 'd/directory t u p= suffix=' },
  mv: { options: 'f n v', checkInput: checkDestination },
  nl: { options: 'b= w= s=', checkResult: (_, { stdout }) => /^ +\t$/m.test(stdout) && 'on a blank line' },
  paste: { options: 's d=', checkInput: (invocation) => findMatch(getValue(invocation, 'd'), /\\./) },
  printenv: { options: '', checkInput: ({ operands }) => operands.length === 0 && 'without a name' },
  printf: { checkInput: checkPrintf },
  pwd: {},
  readlink: { options: 'f' },
  rev: { options: '' },
  rm: { options: 'r/recursive R f/force' },
  rmdir: { options: '' },
  sed: {
    options: 'n/quiet E r i/in-place e=',
    checkInput: (invocation) =>
      invocation.args.find((arg) => /^(-[nEr]*i|--in-place=)./.test(arg)) ??
      findSedGap(splitScripts(invocation)[0].join('\n')),
    checkResult: (_, { stderr }) => findMatch(stderr, /(?<=^sed: )(?!.*No such file).*/),
  },
  seq: { options: `s= w ${DIGITS}` },
  sh: shell,
  sha1sum: checksum,
  sha256sum: checksum,
  sleep: { options: '' },
  sort: { options: 'V r', checkInput: ({ options }) => !options.has('V') && 'with these options' },
  split: { options: 'l= d' },
  stat: {
    options: 'c=',
    checkInput: (invocation) =>
      invocation.options.has('c') ? findMatch(getValue(invocation, 'c'), /%[^snaAF]/) : 'without -c',
  },
  tac: {
    options: '',
    checkInput: async ({ operands, context }) =>
      (operands.length > 1 || /[^\n]$/.test((await readInputs(operands, context))[0] ?? '')) &&
      'on this input',
  },
  tail: {
    options: `n=/lines c= q ${DIGITS}`,
    checkInput: (invocation) => checkCount(invocation, /^\+?\d+$/),
  },
  tar: {
    checkInput: ({ args }) =>
      args.find(
        (arg, index) =>
          /\.(xz|txz|zst|lzma)$/.test(arg) ||
          ((index === 0 || arg.startsWith('-')) &&
            !/^(-?[cxtzfCO]+|--(exclude|strip-components)=.*)$/.test(arg)),
      ),
    checkResult: (_, { stderr }) => findMatch(stderr, /\w+ compression requires/),
  },
  tee: { options: 'a/append' },
  touch: { options: 'c m a d= r= t=', checkResult: (_, { stderr }) => findMatch(stderr, /invalid date.*/) },
  tr: {
    options: 'c d s',
    checkInput: ({ operands }) => findMatch(operands.join(' '), /\\[^nrt\\]|[^\0-\x7f]|\[.\*\d*\]/),
  },
  true: {},
  uniq: {
    options: 'c/count d u i',
    checkInput: ({ operands }) => operands.length > 1 && 'with an output file',
  },
  wc: { options: 'l/lines w/words c/bytes m' },
  which: { options: '' },
  xargs: { checkInput: checkXargs, options: '0 r t n= I= d= P=' },
  yes: {},
  zcat: { options: '' },
};
