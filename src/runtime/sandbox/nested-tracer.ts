import { quote } from 'shell-quote';

/**
 * Bash functions that make wrappers and shells start their command in a traced Bash. `sh` has no trace
 * descriptor, so Bash runs the `sh` code that is traced.
 */
const FUNCTIONS = String.raw`
__is_own() {
  local directory=$1 root
  [[ $directory == /* ]] || directory=$PWD/$directory
  [[ -w $1 ]] || return
  [[ $directory != */../* ]] || directory=$(cd "@{directory%/*}" && pwd -P)/
  for root in "@{__roots[@]}"; do [[ $directory == "$root"/* ]] && return; done
}
__wrap() {
  local name=$1 valued=$2 skipped=$3 options=(); shift 3
  while [[ @{1-} == -* || ($name == env && @{1-} == *=*) ]]; do
    if [[ $1 =~ ^($valued)$ && $# -gt 1 ]]; then options+=("$1"); shift; fi
    options+=("$1"); shift
  done
  if ((skipped && $#)); then options+=("$1"); shift; fi
  if (($#)); then options+=("@{__launcher[@]}" "$@"); fi
  command "$name" @{options[@]+"@{options[@]}"}
}
timeout() { __wrap timeout '-[sk]|--signal|--kill-after' 1 "$@"; }
nohup() { __wrap nohup - 0 "$@"; }
env() { if [[ " $*" == *' -S'* ]]; then command env "$@"; else __wrap env '-[uC]|--unset|--chdir' 0 "$@"; fi; }
xargs() { __wrap xargs '-[0rtpx]*[nIdPLsEa]|--(max-(args|procs|chars)|delimiter|arg-file)' 0 "$@"; }
find() {
  local word words=()
  for word; do
    words+=("$word")
    if [[ $word == -exec || $word == -execdir ]]; then words+=("@{__launcher[@]}"); fi
  done
  command find "@{words[@]}"
}
sh() {
  local word
  for word; do
    if [[ $word =~ ^-[a-z]*c[a-z]*$ ]]; then break; fi
    if [[ $word == -* ]] || __is_own "$word"; then [[ $word == -* ]] || break; else command sh "$@"; return; fi
  done
  /bin/bash -O xpg_echo "$@"
}
__is_sh_script() {
  local line pattern='^#! *(/bin/|/usr/bin/env )sh *$'
  [[ -f $1 && -x $1 ]] && __is_own "$1" && read -rn 40 line <"$1" && [[ $line =~ $pattern ]]
}
__inspect() {
  local path=@{1%% *}
  [[ $path =~ ^[[:alnum:]_./-]+$ ]] || return 0
  if [[ ! -f $path || ! -x $path ]]; then printf '\036unstarted\037%s\n' "$path" >&$BASH_XTRACEFD
  elif __is_sh_script "$path"; then
    eval "$path() { if __is_sh_script $path; then sh $path \"\$@\"; else command $path \"\$@\"; fi; }"
  fi
}`.replaceAll('@{', '${');

/**
 * Returns Bash code that extends `xtrace` to child shells, through a file that `BASH_ENV` names. A script is
 * traced only if it is in one of `roots` and a traced shell started it: `$_` names the program that it started.
 */
export function createNestedTracer(
  xtrace: string,
  traceFd: number,
  roots: string[],
  startupFile: string,
): string {
  const startup = `__started=$_; __roots=(${quote(roots)})
__launcher=(/usr/bin/env "BASH_ENV=$BASH_SOURCE" _=/bin/bash /bin/bash --norc -c '"$@"' bash)
${FUNCTIONS}
if [[ \${__top-} ]]; then :
elif [[ -e /dev/fd/${traceFd} && ($__started == "$0" || $__started == */bash) ]] &&
  { [[ \${BASH_EXECUTION_STRING-} || $0 == bash || $0 == /bin/bash ]] || __is_own "$0"; }; then
  printf '\\036started\\037%s\\n' "$0" >&${traceFd}
  __nested=$0; ${xtrace}
else unset BASH_ENV; unset -f timeout nohup env xargs find sh; fi`;
  const literal = `$'${startup.replace(/[\\']/g, '\\$&').replaceAll('\n', '\\n')}'`;
  return `export BASH_ENV=${startupFile}; printf %s ${literal} >"$BASH_ENV"; __top=1; . "$BASH_ENV"`;
}
