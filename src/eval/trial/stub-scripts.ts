import { posix } from 'node:path';
import { getGlobalOptions } from '../checks/arguments.ts';
import type { StubRule } from '../checks/stubs.ts';
import type { Stub } from '../data/case.ts';

/** A rule whose call count is the size of `counterFile`, to which each call appends one byte. */
interface ScriptRule {
  args: string[];
  responses: Required<Stub>[];
  counterFile: string;
}

/** The path at which a stubbed script's original is kept. It is a sibling, so relative imports still resolve. */
export function getOriginalPath(path: string): string {
  return posix.join(posix.dirname(path), `.original-${posix.basename(path)}`);
}

/**
 * Renders the stub for the `rules` of one `program`. A script's stub is in that script's language, since the model may
 * pass it to that interpreter. Call counts are stored in `stateDirectory`.
 */
export function renderStubScript(program: string, rules: StubRule[], stateDirectory: string): string {
  const addNewline = (text = ''): string => (text === '' || text.endsWith('\n') ? text : `${text}\n`);
  const scriptRules = rules.map(({ args, responses }, index) => ({
    args,
    responses: responses.map(({ stdout, stderr, exit = 0 }) => ({
      stdout: addNewline(stdout),
      stderr: addNewline(stderr),
      exit,
    })),
    counterFile: `${stateDirectory}/${encodeURIComponent(program)}.${index}`,
  }));
  if (!rules[0]?.isScript)
    return renderShellStub(scriptRules, renderProgramFallback(program), getGlobalOptions(program));
  const original = posix.basename(getOriginalPath(program));
  if (program.endsWith('.py')) return renderPythonStub(scriptRules, original);
  if (/\.[cm]?[jt]s$/.test(program)) return renderNodeStub(scriptRules, original);
  return renderShellStub(scriptRules, `"$(dirname "$0")"/${quoteForShell(original)} "$@"`);
}

const quoteForShell = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`;

/** Leaves PATH intact for the real program, so that its subprocesses reach the other stubs. */
function renderProgramFallback(program: string): string {
  const name = quoteForShell(program);
  return `IFS=:
for __directory in $PATH; do
  if [ -f "$__directory"/${name} ] && ! [ "$__directory"/${name} -ef "$0" ]; then "$__directory"/${name} "$@"; exit $?; fi
done
PATH=/usr/bin:/bin
${name} "$@"`;
}

/** A shell function that runs `test` on its arguments after any leading options. */
function renderOperandTest(name: string, test: string, globalOptions: string[]): string {
  const valuedCase =
    globalOptions.length > 0 ? `${globalOptions.join('|')}) shift; if [ $# -gt 0 ]; then shift; fi;; ` : '';
  return `${name}() { while [ $# -gt 0 ]; do case "$1" in ${valuedCase}-*) shift;; *) break;; esac; done; ${test}; }`;
}

/** With `globalOptions`, a rule's arguments may follow options, of which these take a value. */
function renderShellStub(rules: ScriptRule[], fallback: string, globalOptions?: string[]): string {
  const branches = rules.map(({ args, responses, counterFile }) => {
    const conditions = args.map((arg, index) => `[ "\${${index + 1}-}" = ${quoteForShell(arg)} ]`);
    const counter = quoteForShell(counterFile);
    const lines = responses.map(({ stdout, stderr, exit }, index) => {
      const response = `printf %s ${quoteForShell(stdout)}; printf %s ${quoteForShell(stderr)} >&2; exit ${exit}`;
      return index < responses.length - 1
        ? `if [ \${#__calls} = ${index + 1} ]; then ${response}; fi`
        : response;
    });
    if (responses.length > 1) lines.unshift(`printf x >> ${counter}; read -r __calls < ${counter} || :`);
    if (args.length === 0) return lines.join('\n');
    const test = conditions.join(' && ');
    const body = `then\n${lines.join('\n')}\nfi`;
    return globalOptions && !args[0]?.startsWith('-')
      ? `${renderOperandTest('__matches', test, globalOptions)}\nif __matches "$@"; ${body}`
      : `if ${test}; ${body}`;
  });
  // Only Bash reports a missing program to the sandbox's trace.
  const hasFallback = rules.every(({ args }) => args.length > 0);
  return hasFallback
    ? `#!/usr/bin/env bash\n${branches.join('\n')}\n${fallback}\n`
    : `#!/bin/sh\n${branches.join('\n')}\n`;
}

function renderPythonStub(rules: ScriptRule[], original: string): string {
  return `#!/usr/bin/env python3
import os, sys
for rule in ${JSON.stringify(rules)}:
    if sys.argv[1:len(rule["args"]) + 1] != rule["args"]:
        continue
    count = 1
    if len(rule["responses"]) > 1:
        with open(rule["counterFile"], "a") as counter:
            counter.write("x")
        count = os.path.getsize(rule["counterFile"])
    response = rule["responses"][:count][-1]
    sys.stdout.write(response["stdout"])
    sys.stderr.write(response["stderr"])
    sys.exit(response["exit"])
with open(os.path.join(os.path.dirname(__file__), ${JSON.stringify(original)}), "rb") as original:
    source = original.read()
exec(compile(source, __file__, "exec"))
`;
}

function renderNodeStub(rules: ScriptRule[], original: string): string {
  return `#!/usr/bin/env node
(async () => {
  const [fs, path, { spawnSync }] = await Promise.all([import('node:fs'), import('node:path'), import('node:child_process')]);
  const args = process.argv.slice(2);
  const rule = ${JSON.stringify(rules)}.find((rule) => rule.args.every((arg, index) => args[index] === arg));
  if (!rule) {
    const original = path.join(path.dirname(process.argv[1]), ${JSON.stringify(original)});
    process.exitCode = spawnSync(process.execPath, [...process.execArgv, original, ...args], { stdio: 'inherit' }).status ?? 1;
    return;
  }
  if (rule.responses.length > 1) fs.appendFileSync(rule.counterFile, 'x');
  const count = rule.responses.length > 1 ? fs.statSync(rule.counterFile).size : 1;
  const { stdout, stderr, exit } = rule.responses.slice(0, count).at(-1);
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  process.exitCode = exit;
})();
`;
}
