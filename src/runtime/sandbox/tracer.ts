import { createNestedTracer } from './nested-tracer.ts';

/** High enough not to collide with the file descriptors that scripts open. */
export const TRACE_FD = 97;

/**
 * The trap runs before a pipeline's simple command is
 * forked, which lets PS4 count that command one level deeper than its shell, as Bash does a compound one.
 */
const XTRACE = [
  `PS4=$'\\036xtrace\\037$BASHPID\\037$((BASH_SUBSHELL + (BASHPID != __shell)))\\037\${BASH_SOURCE-}\\037\${__nested-}\\037$PWD\\037'`,
  `BASH_XTRACEFD=${TRACE_FD}`,
  `trap '((__shell = BASHPID)); [[ ! \${__roots-} || \${BASH_COMMAND%% *} != */* ]] || __inspect "$BASH_COMMAND" "$_"' DEBUG`,
  'set -Tx',
].join('; ');

/** Bash 3.2 traces only to stderr. Its DEBUG trap receives unexpanded text, so records include variable values. */
export const DEBUG_TRAP = [
  `__trace() { local __rest=$2 __name __pattern='[$][{]?([A-Za-z_][A-Za-z0-9_]*)(.*)' __values=`,
  `while [[ $__rest =~ $__pattern ]]; do __name=\${BASH_REMATCH[1]}; __rest=\${BASH_REMATCH[2]}`,
  `__values+=$'\\037'$__name=\${!__name-}; done`,
  `printf '\\036debug\\037%s\\037%s\\037%s%s\\037_=%s\\n' "$1" "$PWD" "$2" "$__values" "$3" >&${TRACE_FD}; }`,
  'set -T',
  `trap '__trace "\${BASH_SOURCE-}" "$BASH_COMMAND" "$_"' DEBUG`,
].join('; ');

const NOT_FOUND_HANDLER = [
  'command_not_found_handle() { set +x',
  `printf '\\036missing\\037%s\\n' "$1" 2>/dev/null >&${TRACE_FD}`,
  `printf '%s: %s: command not found\\n' "$0" "$1" >&2`,
  'return 127; }',
  'export -f command_not_found_handle',
].join('; ');

/**
 * Commands of child shells are traced only if `scriptRoots` is given, and only by Bash 4.1 or later. `startupFile` is
 * a shell word for the file that those shells source. Concurrent commands must not share it.
 */
export function createTracer(scriptRoots?: string[], startupFile = '$TMPDIR/.bash_env'): string {
  const nested = scriptRoots ? createNestedTracer(XTRACE, TRACE_FD, scriptRoots, startupFile) : ':';
  return `if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 401)); then ${nested}; ${XTRACE}; else ${DEBUG_TRAP}; fi`;
}

/** Returns a Bash script that runs `command` and writes a trace for `readTrace` to file descriptor 3. */
export function addTracing(command: string, tracer = createTracer()): string {
  return `exec ${TRACE_FD}>&3 3>&-; ${NOT_FOUND_HANDLER}; ${tracer}\n${command}`;
}
