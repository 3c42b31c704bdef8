import { posix } from 'node:path';
import { parse as parseJson } from 'jsonc-parser';
import { parseInvocation } from '../../runtime/launchers.ts';
import { memoize } from '../../runtime/memoize.ts';
import { getScriptPath } from '../../runtime/sandbox/executed.ts';
import type { CommandInvocation } from '../../runtime/sandbox/sandbox.ts';
import { truncateLine } from '../../runtime/text.ts';
import type { Environment } from '../data/case.ts';
import type { Observation } from '../data/observation.ts';

/** Programs that run the commands of a Makefile, a justfile or package.json. Those commands are not traced. */
const RECIPE_RUNNER = /^(make|just|npm|pnpm|yarn|bun)$/;
const DEFAULT_TARGET = '\0default';

const splitWords = (text: string): string[] => text.match(/[\p{L}\d_][\p{L}\d_.-]*/gu) ?? [];

const listPossibleParents = memoize(
  ({ commands }: Observation) =>
    commands.flatMap(({ executed }) =>
      executed.filter(
        ({ argv, childrenTraced }) => childrenTraced === false || RECIPE_RUNNER.test(argv[0] ?? ''),
      ),
    ),
  new WeakMap(),
);

/**
 * Why the trace cannot tell whether `expected` ran, if it cannot: the words of `expected` occur in the arguments
 * of an untraced command, or in a script or recipe that it can reach.
 */
export function explainUntracedCommand(
  expected: string,
  trial: Observation,
  { files, stubs }: Pick<Environment, 'files' | 'stubs'> = { files: {}, stubs: {} },
): string | undefined {
  const isRecipeRunner = ({ argv: [name = ''] }: CommandInvocation): boolean =>
    trial.workspace !== undefined && RECIPE_RUNNER.test(name) && !Object.hasOwn(stubs, name);
  const candidates = listPossibleParents(trial).filter(
    (command) => command.childrenTraced === false || isRecipeRunner(command),
  );
  if (candidates.length === 0) return undefined;
  const [program = '', ...args] = parseInvocation(expected);
  const words = splitWords(
    [posix.basename(program), ...args.filter((arg) => !/[<${*[]/.test(arg))].join(' '),
  );
  const inputs = trial.messages
    .flatMap((message) => (message.role === 'assistant' ? message.calls : []))
    .filter(({ name, input }) => name !== 'Bash' || /\btee |(?<!\d)>/.test(String(input.command)))
    .map(({ input }) => Object.values(input).join(' '));
  const definitions = getDefinitions(trial)(files);
  const untraced = candidates.find((command) => {
    const { argv, cwd } = command;
    const path = /^(source|\.)$/.test(argv[0] ?? '') ? argv[1] : getScriptPath(argv);
    if (path && posix.resolve(cwd, path).startsWith('/skills/')) return false;
    if (path && posix.basename(path) === posix.basename(program)) return false;
    const texts = path
      ? inputs.filter((text) => text.includes(posix.basename(path)))
      : isRecipeRunner(command)
        ? []
        : [argv.slice(1).join(' ')];
    const hasTarget = argv.slice(1).some((arg) => definitions.has(arg));
    const names =
      /^(make|just)$/.test(argv[0] ?? '') && !hasTarget ? [DEFAULT_TARGET] : listNames(argv.join(' '));
    return [...texts, ...listReachableTexts(names, definitions)].some((text) => {
      const remaining = splitWords(text).values();
      return words.every((word) => remaining.some((other) => other === word));
    });
  });
  return (
    untraced &&
    `\`${truncateLine(untraced.argv.join(' '))}\` may have run \`${expected}\`, but its commands are not traced; check the effect with \`file\` or \`command\``
  );
}

const listNames = (text: string): string[] => text.match(/[\p{L}\d_]([\p{L}\d_.:-]*[\p{L}\d_])?/gu) ?? [];

/** The definitions of `names`, and of every name that those mention. */
function listReachableTexts(names: string[], definitions: Map<string, string[]>): string[] {
  const reached = new Set(names);
  const texts = new Set<string>();
  for (const name of reached)
    for (const text of definitions.get(name) ?? []) {
      if (texts.has(text)) continue;
      texts.add(text);
      for (const other of listNames(text)) reached.add(other);
    }
  // `$(GIT) push` has its words in two definitions.
  const expand = (text: string): string =>
    text.replace(/\$[({](\w+)[)}]/g, (match, name) => definitions.get(name)?.[0] ?? match);
  return [...texts].map(expand);
}

/** By name, the text of the workspace's scripts, recipes and package scripts, before and after the trial. */
const getDefinitions = memoize(
  (trial: Observation) =>
    memoize((files: Environment['files']) => {
      const definitions = new Map<string, string[]>();
      for (const [path, content] of [...Object.entries(files), ...Object.entries(trial.files ?? {})])
        if (content && 'text' in content)
          for (const [name, text] of parseDefinitions(posix.basename(path), content.text))
            definitions.getOrInsert(name, []).push(text);
      return definitions;
    }),
  new WeakMap(),
);

function parseDefinitions(fileName: string, text: string): [name: string, text: string][] {
  if (fileName === 'package.json')
    return Object.entries(parseJson(text)?.scripts ?? {}).flatMap(([name, script]) =>
      [name, name.replace(/^(pre|post)/, '')].map((key): [string, string] => [key, String(script)]),
    );
  if (/^(gnu)?makefile$|^\.?justfile$|\.mk$/i.test(fileName)) {
    const rules = text.split(/\n(?=[^\s#])/).flatMap((rule) => {
      const [head, names = '', operator] = /^([^:=\n#.][^:=\n]*)(:*=|:)/.exec(rule) ?? [];
      return head
        ? [{ names: listNames(names), body: rule.slice(head.length), isTarget: operator === ':' }]
        : [];
    });
    rules.find(({ isTarget }) => isTarget)?.names.push(DEFAULT_TARGET);
    return rules.flatMap(({ names, body }) => names.map((name): [string, string] => [name, body]));
  }
  if (!text.startsWith('#!') && !/\.(sh|bash|py|[cm]?[jt]s|rb|pl)$/.test(fileName)) return [];
  // A module is imported by its name without the extension.
  return [...new Set([fileName, posix.parse(fileName).name])].map((name) => [name, text]);
}
