import { execFile } from 'node:child_process';
import { posix } from 'node:path';
import type { ExecResult, ResolvedCommandContext } from 'just-bash';
import type { Host } from '../../host.ts';
import { findMatch, type RunProgram } from './gaps/invocation.ts';
import { URLLIB_ADAPTER } from './http.ts';

const LOOKUP_TIMEOUT_MS = 10_000;

/** The modules that work in just-bash's WebAssembly build. */
const EMULATED_MODULES = new Set(
  `__future__ abc argparse ast base64 binascii bisect calendar codecs collections configparser contextlib copy csv
  dataclasses datetime decimal difflib email enum errno filecmp fileinput fnmatch fractions functools getopt glob gzip
  hashlib heapq hmac html io itertools json logging math mimetypes operator os pathlib pprint random re secrets shlex
  shutil stat statistics string struct sys tarfile tempfile textwrap time tomllib traceback typing unicodedata
  urllib uuid warnings xml zipfile zlib`.split(/\s+/),
);
const UNEMULATED_CALL = new RegExp(
  [
    /\bos\.(?!(path|environ|getenv|getcwd|chdir|listdir|scandir|walk|makedirs|mkdir|remove|unlink|rmdir|rename|stat|chmod|sep|linesep|PathLike|fspath)\b)\w+/,
    /\bshutil\.(?!(copy|copy2|copyfile|copytree|move|rmtree)\b)\w+/,
    /\bfrom (os|shutil) import .*\b(system|popen|access|which)\b/,
    /\.rglob\b|\.glob\(.*\*\*|\b__import__\b|\bsys\.(executable|platform)\b|\bpbkdf2_hmac\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
);
const URLLIB_REQUEST = /\burllib\.request\b|\bfrom urllib import .*\brequest\b/;
/** These bypass the opener that `URLLIB_ADAPTER` installs. */
const CUSTOM_OPENER = /\bbuild_opener\b|\bcontext ?=/;
const IMPORT_STATEMENT = /(?:^|[;:])[ \t]*(?:from +([\w.]+) +import\b|import +([\w., ]+))/gm;

export interface PythonGaps {
  report(feature: string): void;
  /** Imported modules that are neither emulated nor local. Each is a gap only if the host's Python has it. */
  absentModules: Set<string>;
  /** Whether the sandbox answers HTTP requests. */
  hasHttp: boolean;
}

/** Runs `python3`. just-bash splices a script into its own, so `__file__`, imports and line numbers need a loader. */
export async function runPython(
  args: string[],
  context: ResolvedCommandContext,
  run: RunProgram,
  gaps: PythonGaps,
): Promise<ExecResult> {
  const { fs, cwd } = context;
  const scriptIndex = args.findIndex((arg) => !/^-[uB]$/.test(arg));
  const [scriptArg = '-', ...scriptArgs] = args.slice(Math.max(0, scriptIndex));
  if (/^-[^c]/.test(scriptArg)) {
    if (!/^(--version|-V|-m json\.tool)\b/.test(args.join(' ')))
      gaps.report(`python3 ${args.slice(0, 2).join(' ')}`);
    return run(args);
  }
  const file = scriptArg.startsWith('-') ? undefined : fs.resolvePath(cwd, scriptArg);
  const inlineSource =
    scriptArg === '-' ? Buffer.from(String(context.stdin), 'latin1').toString() : scriptArgs[0];
  const source = file ? await fs.readFile(file).catch(() => undefined) : inlineSource;
  if (source === undefined) return run(args);

  const directory = file ? posix.dirname(file) : cwd;
  await inspectSource(source, directory, context, gaps);
  const argv = [scriptArg, ...scriptArgs.slice(scriptArg === '-c' ? 1 : 0)];
  const payload = Buffer.from(JSON.stringify([source, file ?? '<string>', argv, `/host${directory}`]));
  const loader = [
    'import json, sys',
    'sys.dont_write_bytecode = True',
    ...(gaps.hasHttp ? [URLLIB_ADAPTER] : []),
    `source, path, sys.argv, sys.path[0] = json.loads(bytes.fromhex("${payload.toString('hex')}"))`,
    'exec(compile(source.lstrip("\\ufeff"), path, "exec"), {"__name__": "__main__", "__file__": path})',
  ];
  const result = await run(['-c', loader.join('\n')]);
  const failure = await findRuntimeGap(result, context);
  if (failure) gaps.report(`Python's ${failure}`);
  return result;
}

/** Finds imports statically, since a script may catch the `ImportError` and continue without the module. */
async function inspectSource(
  source: string,
  directory: string,
  context: ResolvedCommandContext,
  gaps: PythonGaps,
  visited = new Set<string>(),
): Promise<void> {
  const urllibGap =
    URLLIB_REQUEST.test(source) && findMatch(source, gaps.hasHttp ? CUSTOM_OPENER : URLLIB_REQUEST);
  const call = findMatch(source, UNEMULATED_CALL) ?? urllibGap;
  if (call) gaps.report(`Python's ${call}`);
  for (const [, from, moduleList = ''] of source.matchAll(IMPORT_STATEMENT)) {
    for (const name of (from ?? moduleList).split(',').map((entry) => entry.trim().split(/[. ]/)[0])) {
      if (!name || EMULATED_MODULES.has(name) || visited.has(name)) continue;
      visited.add(name);
      const localSource = await context.fs.readFile(`${directory}/${name}.py`).catch(() => undefined);
      if (localSource !== undefined) await inspectSource(localSource, directory, context, gaps, visited);
      else if (await context.fs.exists(`${directory}/${name}`))
        gaps.report(`Python's import of the package ${name}`);
      else gaps.absentModules.add(name);
    }
  }
  if (/\bsys\.path\.(insert|append)/.test(source) && gaps.absentModules.size > 0)
    gaps.report("Python's sys.path");
}

async function findRuntimeGap({ stdout, stderr }: ExecResult, { fs, cwd }: ResolvedCommandContext) {
  // The filesystem is mounted at /host, and only some functions are patched to add that prefix.
  if (stdout.includes('/host/')) return 'absolute paths';
  const path = /No such file or directory: '(?:\/host)?([^']+)'/.exec(stdout + stderr)?.[1];
  if (path && (await fs.exists(fs.resolvePath(cwd, path)))) return `access to ${path}`;
  const emulatorTraceback =
    /File "(\/lib\/python|\/tmp\/_jb_script).*\n( {4}.*\n)*(?=(Type|Attribute|Import|ModuleNotFound|NotImplemented|OS)Error)/;
  const match = emulatorTraceback.exec(stderr);
  return match ? stderr.slice(match.index + match[0].length).split('\n')[0] : undefined;
}

/** Returns the `modules` that the host's Python can import, or all of them if the lookup fails. */
export function findInstalledModules(modules: string[], host: Host): Promise<string[]> {
  if (modules.length === 0) return Promise.resolve([]);
  // For a top-level name, `find_spec` runs none of the module's code.
  const script = 'import sys, importlib.util; print(*filter(importlib.util.find_spec, sys.argv[1:]))';
  const options = { cwd: '/', env: { PATH: host.env.PATH, HOME: host.home }, timeout: LOOKUP_TIMEOUT_MS };
  return new Promise((resolve) =>
    execFile('python3', ['-I', '-c', script, ...modules], options, (error, stdout) =>
      resolve(error ? modules : (stdout.match(/\S+/g) ?? [])),
    ),
  );
}
