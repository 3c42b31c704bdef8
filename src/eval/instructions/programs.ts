import { stripLaunchers } from '../../runtime/launchers.ts';
import { findSkillFileByName } from './skill-files.ts';

const SCRIPT_PATH = /(^|\/)scripts\/.|\.(sh|bash|py|[cm]?[jt]s|rb|pl)$/;
/** Their names are evidence that a code span is a command. Any other program needs evidence from its sentence. */
const COMMON_PROGRAMS = new Set(
  `ansible-playbook apk apt apt-get awk aws az bandit bazel biome black brew bun bundle bunx cargo cat cdk chmod cmake
  composer conda cp curl dart date dbt deno df diff dnf docker docker-compose dotnet du echo eslint ffmpeg find flake8
  flutter gcc gcloud gh git glab go gradle grep gzip head helm jest jq just kubectl ls make mix mkdir mv mvn mypy ninja
  node npm npx openssl pandoc php pip pip3 pipx playwright pnpm podman poetry pre-commit prettier psql pylint pytest
  python python3 rails rake rg rm Rscript rspec rsync ruff scp sed shellcheck sort sqlite3 ssh swift systemctl tail tar
  terraform touch tox tsc unzip uv uvx vitest wc wget xcodebuild yarn yq yum zip
  alembic firebase fly flyctl hatch heroku mise nix nx pdm prisma supabase task turbo vercel wrangler`.split(
    /\s+/,
  ),
);
const PROGRAM_NAME =
  /^(?!mcp__|(?:import|from|const|var|def|class|await|async|new|use|print)$)[a-z0-9][a-z0-9_.+-]*$/;
/** A path, but not a slash command such as `/review`, a URL or a directory. */
const PROGRAM_PATH =
  /^(?!\/[^/]*$|\w+:\/\/|-|@)(?=\.\/|[{$<]|.*(?:\b(?:bin|scripts|tools)\/|\.\w{1,4}$))[^:=]*\/[^/:]+$/;
const DATA_FILE = /\.(md|txt|json|ya?ml|toml|csv|html|css|xml|lock|log|pdf|png|[jt]sx)$/i;

export const isScriptPath = (path: string): boolean => SCRIPT_PATH.test(path);

/** Whether `words` are a script or a common program's invocation, as opposed to a file name or a value. */
export function isRecognizedCommand(words: string[], files: string[] = []): boolean {
  const [program = '', ...args] = stripLaunchers(words);
  if (args.length > 0) return isScriptPath(program) || COMMON_PROGRAMS.has(program);
  return isScriptPath(program) && (words[0] !== program || findSkillFileByName(program, files) !== undefined);
}

export const isCommonProgram = (name: string): boolean => COMMON_PROGRAMS.has(name);

/** Whether the first word can name a program. Prose, SQL, function names and slash commands cannot. */
export function hasProgramName(words: string[]): boolean {
  const [program = '', next = ''] = stripLaunchers(words);
  if (DATA_FILE.test(program) || /^[\d.]+$/.test(program) || /^(=|=>|->|→|:=)$/.test(next)) return false;
  if (words.length > 1 && (COMMON_PROGRAMS.has(words[0] ?? '') || /^\$\{?\w+\}?$/.test(program))) return true;
  return COMMON_PROGRAMS.has(program) || PROGRAM_NAME.test(program) || PROGRAM_PATH.test(program);
}

/** Whether an argument is a flag, a path or a placeholder, which a phrase in a code span does not have. */
export const hasShellArgument = ([, ...args]: string[]): boolean =>
  args.some((arg) => /^--?\w|^\.\.?$|\w?\/\w|\w\.[a-z]{1,4}$|^[<$]/.test(arg));
