/** An argument that is not a flag. */
export interface ArgumentValue {
  text: string;
  /** The flag directly before it, which may or may not take a value. */
  flag?: string;
  /** It is known to be the value of `flag`. */
  isBound?: boolean;
}

export interface ParsedArguments {
  flags: Set<string>;
  values: ArgumentValue[];
}

/** By program, the options that take a separate value and may precede a subcommand. */
const GLOBAL_OPTIONS = new Map(
  Object.entries({
    git: '-C -c --git-dir --work-tree --namespace',
    gh: '-R --repo',
    npm: '--prefix -w --workspace',
    pnpm: '-C --dir -F --filter',
    yarn: '--cwd',
    make: '-C -f --directory --file',
    just: '-f --justfile -d --working-directory',
    cargo: '-C -Z --config --color',
    go: '-C',
    uv: '--directory --project',
    docker: '-H --host --context -f --file -p --project-name --profile --env-file',
    kubectl: '-n --namespace --context --kubeconfig',
    helm: '-n --namespace --kube-context',
    aws: '--profile --region --output --endpoint-url',
    gcloud: '--project --account',
  }).map(([program, options]) => [program, options.split(' ')]),
);

/** Programs whose long options have one dash, and so are not clusters of short options. */
const SINGLE_DASH_PROGRAM =
  /^(find|go|javac?|ffmpeg|ffprobe|terraform|openssl|magick|convert|xcodebuild|gcc|clang)$/;
const SHORT_FLAGS = new Map([
  ['git --force', '-f'],
  ['git --message', '-m'],
  ['git --staged', '--cached'],
  ['rm --force', '-f'],
  ['rm --recursive', '-r'],
  ['rm -R', '-r'],
  ['mkdir --parents', '-p'],
]);

export const getGlobalOptions = (program: string): string[] => GLOBAL_OPTIONS.get(program) ?? [];

/** Normalizes `args`, so that `-czf x` equals `-c -z -f x`, and `--a=b` equals `--a b`. */
export function parseArguments(program: string, args: string[]): ParsedArguments {
  const flags = new Set<string>();
  const values: ArgumentValue[] = [];
  let flag: string | undefined;
  for (const [index, word] of args.entries()) {
    const arg = program === 'tar' && index === 0 && /^[a-zA-Z]+$/.test(word) ? `-${word}` : word;
    if (arg === '--') flag = undefined;
    else if (/^--?[^\s=-][^\s=]*(=|$)/.test(arg)) {
      const [, name = arg, text] = /^([^=]+)=(.*)$/s.exec(arg) ?? /^(-[a-zA-Z])(\d+)$/.exec(arg) ?? [];
      const isCluster = /^-[a-zA-Z]{2,6}$/.test(name) && !SINGLE_DASH_PROGRAM.test(program);
      for (const part of isCluster ? [...name.slice(1)].map((letter) => `-${letter}`) : [name]) {
        flag = SHORT_FLAGS.get(`${program} ${part}`) ?? part;
        flags.add(flag);
      }
      if (text === undefined) continue;
      values.push({ text, flag, isBound: true });
      flag = undefined;
    } else {
      values.push({ text: arg, flag, isBound: getGlobalOptions(program).includes(flag ?? '') });
      flag = undefined;
    }
  }
  return { flags, values };
}

/**
 * The elements of `expected` that `actual` lacks. A value that follows the same flag on both sides may be at any
 * index. The others must occur in order.
 */
export function findMissingValues(
  expected: ArgumentValue[],
  actual: ArgumentValue[],
  isEqual: (expectedText: string, actualText: string) => boolean,
): ArgumentValue[] {
  const unused = new Set(actual);
  const unpaired = expected.filter(({ text, flag }) => {
    const pair = flag && unused.values().find((other) => other.flag === flag && isEqual(text, other.text));
    return !(pair && unused.delete(pair));
  });
  const hasValue = (values: ArgumentValue[], flag?: string): boolean =>
    flag !== undefined && values.some((value) => value.flag === flag);
  const candidates = [...unused];
  let startIndex = 0;
  return unpaired.filter(({ text, flag }) => {
    const index = candidates.findIndex(
      (other, otherIndex) =>
        otherIndex >= startIndex &&
        isEqual(text, other.text) &&
        // `--from a --to b` is not `--from b --to a`.
        !(hasValue(actual, flag) && hasValue(expected, other.flag)),
    );
    if (index >= 0) startIndex = index + 1;
    return index < 0;
  });
}
