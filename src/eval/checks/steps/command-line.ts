import { posix } from 'node:path';
import { splitLaunchers } from '../../../runtime/launchers.ts';
import { type ArgumentValue, getGlobalOptions, type ParsedArguments, parseArguments } from '../arguments.ts';
import { isWildcard } from './placeholders.ts';

/** A simple command in a form that is equal for equivalent spellings. */
export interface CommandLine extends ParsedArguments {
  launchers: string[];
  /** The program as written. */
  path: string;
  /** The program's base name, without a version. */
  name: string;
}

/** Programs whose first operand is data. Any other program may have subcommands. */
const OPERAND_PROGRAM =
  /^(cat|head|tail|less|ls|tree|mkdir|rmdir|rm|cp|mv|ln|touch|chmod|chown|echo|printf|tee|e?grep|rg|fd|find|wc|sort|diff|sed|awk|jq|tar|zip|unzip|curl|wget|ssh|scp|rsync|which|du|stat|file|open|pytest|jest|mypy|black|eslint|prettier|venv|psql|createdb|sqlite3)$/;
/** A program and first subcommand that take a second subcommand. */
const COMMAND_GROUP =
  /^((gh|glab|aws|az|gcloud) (?!api$).+|git (stash|remote|worktree|submodule|bisect|lfs)|docker (compose|image|container|volume|network|system|buildx)|kubectl (rollout|config)|helm repo|go mod|uv (pip|tool|python)|terraform (state|workspace)|npm cache)$/;
/** Programs that accept several targets, in any position. */
export const TASK_RUNNER = /^(make|just|rake|gradlew?|mvnw?)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;

export function parseCommandLine(argv: string[]): CommandLine {
  const { launchers, words } = splitLaunchers(argv);
  const [path = '', ...args] =
    words[0] === 'docker-compose' ? ['docker', 'compose', ...words.slice(1)] : words;
  const name = posix.basename(path).replace(/^(python|pip)[\d.]+$|(?<=.)@[\w.^~-]+$/, '$1');
  const { flags, values } = parseArguments(name, args);
  const first = values.find(({ isBound }) => !isBound);
  if (first && PACKAGE_MANAGER.test(name)) {
    // `npm test` is `npm run test`.
    if (/^run(-script)?$/.test(first.text) && first !== values.at(-1))
      values.splice(values.indexOf(first), 1);
    else first.text = first.text.replace(/^i$/, 'install').replace(/^t$/, 'test');
  }
  return { launchers, path, name, flags, values };
}

/** The operands of `line`, without the values of options, `NAME=value` settings and `+toolchain`. */
export const listOperands = ({ values }: CommandLine): ArgumentValue[] =>
  values.filter(({ text, isBound }) => !isBound && !/^\+|^\w+=/.test(text));

/** The operands of a skill's command that select what its program does. */
export function listSubcommands(line: CommandLine): ArgumentValue[] {
  const isSubcommand = (value?: ArgumentValue): value is ArgumentValue =>
    value !== undefined &&
    /^[a-z][\w:-]*$/.test(value.text) &&
    !isWildcard(value.text) &&
    (!value.flag || line.name === 'git');
  const [first, second] = listOperands(line);
  if (OPERAND_PROGRAM.test(line.name) || !isSubcommand(first)) return [];
  return COMMAND_GROUP.test(`${line.name} ${first.text}`) && isSubcommand(second) ? [first, second] : [first];
}

/** The values of `line` that are `subcommands`, or undefined if it has other subcommands. */
export function findSubcommands(
  line: CommandLine,
  subcommands: ArgumentValue[],
): ArgumentValue[] | undefined {
  const found: ArgumentValue[] = [];
  for (const operand of listOperands(line)) {
    if (found.length === subcommands.length) break;
    // All of git's global options are known. Another program's flag may take this operand as its value.
    const mayBeValue = operand.flag !== undefined && line.name !== 'git';
    if (operand.text === subcommands[found.length]?.text) found.push(operand);
    else if (!mayBeValue && !TASK_RUNNER.test(line.name)) return undefined;
  }
  return found.length === subcommands.length ? found : undefined;
}

export const hasKnownSubcommands = ({ name }: CommandLine): boolean => getGlobalOptions(name).length > 0;
