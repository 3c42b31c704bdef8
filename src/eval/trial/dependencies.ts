import { posix } from 'node:path';
import { stripLaunchers } from '../../runtime/launchers.ts';
import type { CommandInvocation } from '../../runtime/sandbox/sandbox.ts';
import { parseSimpleCommands } from '../../runtime/shell.ts';
import { PLUGIN_ROOT } from '../../runtime/skills/plugin-root.ts';
import { truncateLine } from '../../runtime/text.ts';
import type { SkillFile } from '../plan/snapshot.ts';
import { findSpawnFailure, invokesProgram, namesPackage } from './mentions.ts';

/** The part of a tool call's result that can show a missing dependency. */
export interface CommandEvidence {
  /** The command line of a Bash call. */
  command?: string;
  output: string;
  failed: boolean;
  timedOut?: boolean;
  missing?: string[];
  executed?: CommandInvocation[];
}

export interface SkillEnvironment {
  getFiles(): SkillFile[];
  /** The keys of the case's `stubs`. */
  stubNames: string[];
  /** Whether the case has `http`. */
  hasHttp?: boolean;
  /** A tool that the skill names and the model called, but that was not offered. */
  unsupportedTool?: string;
}

/** Claude Code replaces these in a skill's body, and does not export them to commands. */
const PLACEHOLDER_NAMES = [PLUGIN_ROOT, 'CLAUDE_SKILL_DIR'];
const MISSING_PACKAGE =
  /No module named '?([\w.]*\w)|Cannot find (?:module|package) '((?:@[\w.-]+\/)?\w[\w.-]*)[^'\n]*'/g;
const PYTHON_FRAME = /^ *File "([^"<\n][^"\n]*)", line \d+/gm;
const PYTHON_STANDARD_LIBRARY = /\/lib\/python[\d.]+t?\/(?!(site|dist)-packages\/)/;
const NODE_IMPORTER = /(?:imported from|Require stack:\n-) (\S+)/;
const INSTALLED_PACKAGE_PATH = /^\/packages\/python\/|\/(site-packages|dist-packages|node_modules)\//;
const NETWORK_ERROR =
  /could not resolve host|unable to resolve host|failure in name resolution|name or service not known|nodename nor servname|network is unreachable|\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b/i;
const REMOTE_HOST = /(?<=https?:\/\/)(?!localhost\b|127\.|0\.0\.0\.0)[\w-]+(?:\.[\w-]+)+/g;
export const HTTP_CLIENT = /^(curl|wget)$/;
export const NO_NETWORK_FIX = "add its responses to the case's `http`, or stub the command";

export function isStubbed(name: string, stubNames: string[]): boolean {
  return stubNames.some((stubName) => posix.basename(stubName.split(' ')[0] ?? '') === name);
}

/** Whether the failed import in `output` is in an installed package, and not in the model's or the skill's code. */
function isImportedByPackage(output: string, isPython: boolean): boolean {
  const importerPath = isPython
    ? Array.from(output.matchAll(PYTHON_FRAME), ([, path = '']) => path).findLast(
        (path) => !PYTHON_STANDARD_LIBRARY.test(path),
      )
    : NODE_IMPORTER.exec(output)?.[1];
  return INSTALLED_PACKAGE_PATH.test(importerPath ?? '');
}

/** Returns the `unmeasured` reason if the trial lacked a tool, program, package or host that the skill names. */
export function findMissingDependency(
  executions: CommandEvidence[],
  { getFiles, stubNames, hasHttp, unsupportedTool }: SkillEnvironment,
  hasNetwork: boolean,
): string | undefined {
  let skillText: string | undefined;
  const getText = (): string =>
    (skillText ??= getFiles()
      .map(({ bytes }) => bytes.toString())
      .join('\n'));
  // A skill's own script or module is missing only if the model used a wrong path.
  const isSkillFile = (name: string): boolean =>
    getFiles().some(({ path }) =>
      path.split('/').some((part) => [part, posix.parse(part).name].includes(name)),
    );

  if (unsupportedTool)
    return `the tool ${unsupportedTool} is not offered; supply it with the case's \`mcp\` or \`tools\``;

  for (const { command, output, failed, missing = [] } of executions) {
    if (command === undefined) continue;
    const placeholder =
      (failed || /No such file|Cannot find/i.test(output)) &&
      PLACEHOLDER_NAMES.find((name) => command.includes(name) && getText().includes(name));
    if (placeholder)
      return `\${${placeholder}} is not an environment variable; write it with braces in SKILL.md${placeholder === PLUGIN_ROOT ? ' of a plugin' : ''}, where it is replaced`;
    const program =
      missing.find((name) => !isSkillFile(name) && invokesProgram(getText(), name)) ??
      findSpawnFailure(output, getText, isSkillFile);
    if (program) return `the sandbox has no ${program}; install it, or stub it in the suite`;

    // A successful command may have printed the skill's own description of an error.
    const isError = (message: string): boolean => failed || !getText().includes(message);
    for (const [message, pythonModule, nodePackage = ''] of output.matchAll(MISSING_PACKAGE)) {
      const name = pythonModule?.split('.')[0] ?? nodePackage;
      if (!isError(message) || isSkillFile(name)) continue;
      // A package also imports a module that the command line names, as in `uvicorn main:app`.
      const isTransitive = !command.includes(name) && isImportedByPackage(output, pythonModule !== undefined);
      if (isTransitive || namesPackage(getText(), name))
        return `the sandbox has no ${pythonModule ? 'Python' : 'npm'} package ${name}; list it under \`packages.${pythonModule ? 'python' : 'npm'}\` in the suite, or stub the command that needs it`;
    }

    const networkError = NETWORK_ERROR.exec(output)?.[0];
    const hasNetworkError = networkError !== undefined && isError(networkError);
    if (hasNetwork || !(hasNetworkError || (!hasHttp && /curl|wget/.test(command)))) continue;
    const skillHosts = new Set(getText().match(REMOTE_HOST));
    for (const { words } of parseSimpleCommands(command)) {
      const [path = '', ...args] = stripLaunchers(words);
      const name = posix.basename(path);
      if (isStubbed(name, stubNames)) continue;
      // `curl -s URL | jq` fails with no message and with exit code 0.
      if (!hasNetworkError && !HTTP_CLIENT.test(name)) continue;
      const script = getFiles().find((file) => path.endsWith(`/${file.path}`) || path === file.path);
      const hosts = [...args, script?.bytes ?? ''].join(' ').match(REMOTE_HOST) ?? [];
      const isVerbatim = hasNetworkError && args.length > 0 && getText().includes(words.join(' '));
      const target =
        hosts.find((host) => skillHosts.has(host)) ??
        (hasNetworkError ? [...skillHosts].find((host) => output.includes(host)) : undefined) ??
        (isVerbatim && name !== 'cd' ? `\`${truncateLine(words.join(' '))}\`` : undefined);
      if (target)
        return `the sandbox has no network for ${target}; ${hasHttp ? 'the client bypasses the proxy of `http`, so stub the command' : NO_NETWORK_FIX}`;
    }
  }
  return undefined;
}
