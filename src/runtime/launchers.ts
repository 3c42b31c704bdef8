import { posix } from 'node:path';
import { parseSimpleCommands } from './shell.ts';

const LAUNCHER = /^(env|exec|command|source|\.|time|sudo|(ba|z)?sh|python[\d.]*|node|ruby|perl)$/;

/** Drops leading assignments, wrappers and interpreters, so that `bash x.sh` and `./x.sh` name one program. */
export function stripLaunchers(words: string[]): string[] {
  const [first = '', ...rest] = words;
  if (/^\w+=/.test(first)) return stripLaunchers(rest);
  if (/^(uv run|npx tsx|deno run)$/.test(`${first} ${rest[0]}`)) return stripLaunchers(rest.slice(1));
  if (!LAUNCHER.test(posix.basename(first))) return words;
  const launched = /^-[euxl]+$/.test(rest[0] ?? '') && !/node|perl|ruby/.test(first) ? rest.slice(1) : rest;
  return launched[0] === undefined || launched[0].startsWith('-') ? words : stripLaunchers(launched);
}

/** The words of the first command in `code`, from its program on. */
export const parseInvocation = (code: string): string[] =>
  stripLaunchers(parseSimpleCommands(code)[0]?.words ?? []);

/** Runs a program from a package or a project's environment. */
const PACKAGE_RUNNER =
  /^(npx|bunx|uvx|pnpx|(npm|pnpm|yarn|bundle) exec|(pnpm|yarn) dlx|(uv|poetry|pipenv|pipx|pdm|hatch) run)$/;
const RUNNER_VALUED_OPTIONS =
  '-p --package --with --with-requirements --from --python --project --extra --group'.split(' ');
const WRAPPER_VALUED_OPTIONS = ['-s', '-k', '-n', '-u', '--signal', '--kill-after'];

export interface LaunchedCommand {
  /** The programs that were stripped, such as `sudo`, `python3` or `uv run`. */
  launchers: string[];
  words: string[];
}

export const isPackageRunner = (launcher: string): boolean => PACKAGE_RUNNER.test(launcher);

/** Like `stripLaunchers`, but also strips package runners, `python -m`, `timeout` and their options. */
export function splitLaunchers(words: string[]): LaunchedCommand {
  const launchers: string[] = [];
  for (let remaining = words; ;) {
    const [first = '', second = ''] = remaining;
    const name = posix.basename(first);
    const runner = [`${name} ${second}`, name].find(isPackageRunner);
    let launched: string[];
    if (runner) launched = skipOptions(remaining.slice(runner.split(' ').length), RUNNER_VALUED_OPTIONS);
    else if (/^python[\d.]*$/.test(name) && /^-[mu]$/.test(second)) launched = remaining.slice(2);
    else if (/^(timeout|nohup|nice|sudo)$/.test(name))
      launched = skipOptions(remaining.slice(1), WRAPPER_VALUED_OPTIONS).slice(name === 'timeout' ? 1 : 0);
    else if (/^(tsx|ts-node)$/.test(name)) launched = remaining.slice(1);
    else launched = stripLaunchers(remaining).length < remaining.length ? skipLauncher(remaining) : [];
    if (launched[0] === undefined || launched[0].startsWith('-')) return { launchers, words: remaining };
    launchers.push(runner ?? name);
    remaining = launched;
  }
}

const skipLauncher = ([first, ...rest]: string[]): string[] =>
  first === 'deno' ? rest.slice(1) : skipOptions(rest, []);

/** `args` from the first operand on. Each of `valuedOptions` takes the next word as its value. */
export function skipOptions(args: string[], valuedOptions: string[]): string[] {
  let index = 0;
  while (args[index]?.startsWith('-')) index += valuedOptions.includes(args[index] ?? '') ? 2 : 1;
  return args.slice(index);
}
