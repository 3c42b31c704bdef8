import { posix } from 'node:path';
import { stripLaunchers } from '../../runtime/launchers.ts';
import type { ToolCall } from '../../runtime/models/model.ts';
import { getScriptPath } from '../../runtime/sandbox/executed.ts';
import { isLoopbackHost, parseRequestPattern, type RequestLine } from '../../runtime/sandbox/http/pattern.ts';
import type { HttpExchange } from '../../runtime/sandbox/http/responder.ts';
import { truncateLine } from '../../runtime/text.ts';
import type { FollowCase } from '../data/case.ts';
import type { SkillFile } from '../plan/snapshot.ts';
import { type CommandEvidence, HTTP_CLIENT, isStubbed, NO_NETWORK_FIX } from './dependencies.ts';

const HTTP_CALL = /\b(curl|wget) |\b(urlopen|fetch|(requests|httpx|axios|https?)\.\w+)\(/;
const URL_PATTERN = /\bhttps?:\/\/[\w.-]+(?::\d+)?/g;
const LOOPBACK_HOST = /\b(localhost|127\.0\.0\.1|0\.0\.0\.0)\b/i;
const CONNECTION_REFUSED = /connection.refused|ECONNREFUSED/i;
/** The tools with which agent programs fetch a page or search. */
const WEB_TOOL = /\b(google_)?web_?(fetch|search)\b/i;
const BACKGROUND_JOB = /(?<![&>|])&(?![&>\w])/;

interface NetworkEvidence {
  executions: CommandEvidence[];
  exchanges: HttpExchange[];
  /** The valid calls that no mock tool answered. */
  unmockedCalls: ToolCall[];
}

/**
 * Finds a request that got no response, and whose host the author names. Such a request does not always affect the
 * outcome, so the returned reason replaces only a failure. Returns undefined for a host that the model made up.
 */
export function findNetworkGap(
  { executions, exchanges, unmockedCalls }: NetworkEvidence,
  { prompt, replies, env, http, stubs }: FollowCase,
  getFiles: () => SkillFile[],
  hasNetwork: boolean,
): string | undefined {
  let authorText: string | undefined;
  const getAuthorText = (): string =>
    (authorText ??= [
      ...getFiles().map(({ bytes }) => bytes),
      prompt,
      ...replies,
      JSON.stringify([env, http]),
    ].join('\n'));
  const isAuthorHost = ({ hostname, port }: URL): boolean => {
    const host = isLoopbackHost(hostname)
      ? String.raw`(localhost|127\.0\.0\.1|0\.0\.0\.0)${port && `:${port}`}`
      : RegExp.escape(hostname);
    return new RegExp(String.raw`(?<![\w.-])${host}(?![\w-]|\.\w)`, 'i').test(getAuthorText());
  };
  const unmatched = exchanges.find(({ url, unmatched }) => unmatched && isAuthorHost(new URL(url)));
  if (unmatched) return describeUnmatchedRequest(unmatched);
  const webCall = unmockedCalls.find(
    ({ name, input }) =>
      WEB_TOOL.test(name) &&
      (WEB_TOOL.test(getAuthorText()) ||
        parseUrls(JSON.stringify(input).match(URL_PATTERN) ?? []).some(isAuthorHost)),
  );
  if (webCall)
    return `the agent's ${webCall.name} tool has no network; pass --agent builtin, and supply it with the case's \`tools\``;
  const hasLoopbackStub = Object.keys(http ?? {}).some((key) => LOOPBACK_HOST.test(key));
  if (
    !hasLoopbackStub &&
    hasRequestToEndedServer(executions, Object.keys(stubs)) &&
    LOOPBACK_HOST.test(getAuthorText())
  )
    return "a server ends with the command that started it, so a later command cannot reach it; stub the server's command, and add its responses to the case's `http`";
  if (hasNetwork) return undefined;

  const stubbedPorts = Object.keys(http ?? {}).map((key) => parseRequestPattern(key)?.url.port);
  for (const { command = '', executed = [] } of executions) {
    // A background job may be the server. With `http`, the proxy has recorded every request to a remote host.
    const isUnreachable = ({ hostname, port }: URL): boolean =>
      isLoopbackHost(hostname) ? !BACKGROUND_JOB.test(command) && !stubbedPorts.includes(port) : !http;
    const url = executed
      .filter(({ unstarted }) => !unstarted)
      .flatMap(({ argv }) =>
        parseUrls(listRequestedOrigins(stripLaunchers(argv), getFiles, Object.keys(stubs), env)),
      )
      .find((origin) => isUnreachable(origin) && isAuthorHost(origin));
    if (url) return `the sandbox has no network for ${url.host}; ${NO_NETWORK_FIX}`;
  }
  return undefined;
}

const parseUrls = (texts: string[]): URL[] => texts.flatMap((text) => URL.parse(text) ?? []);

/** Whether a loopback request follows, in a later command, a background job or a timeout that may have been its server. */
function hasRequestToEndedServer(executions: CommandEvidence[], stubNames: string[]): boolean {
  const serverIndex = executions.findIndex(
    ({ command = '', timedOut }) => timedOut || BACKGROUND_JOB.test(command),
  );
  return (
    serverIndex >= 0 &&
    executions.slice(serverIndex + 1).some(({ command = '', output, executed = [] }) => {
      if (BACKGROUND_JOB.test(command)) return false;
      return (
        CONNECTION_REFUSED.test(output) ||
        executed.some(({ argv }) => {
          const [path = '', ...args] = stripLaunchers(argv);
          const name = posix.basename(path);
          return HTTP_CLIENT.test(name) && !isStubbed(name, stubNames) && LOOPBACK_HOST.test(args.join(' '));
        })
      );
    })
  );
}

export function describeUnmatchedRequest({ method, url }: RequestLine): string {
  const { origin, pathname } = new URL(url);
  return `no response is stubbed for a request; add \`${truncateLine(`${method} ${origin}${pathname}`, 200)}\` to the case's \`http\``;
}

/** The origins in the arguments of an HTTP client, or in a skill's script that uses one and may print no error. */
function listRequestedOrigins(
  argv: string[],
  getFiles: () => SkillFile[],
  stubNames: string[],
  env: FollowCase['env'] = {},
): string[] {
  const name = posix.basename(argv[0] ?? '');
  if (HTTP_CLIENT.test(name))
    return isStubbed(name, stubNames) ? [] : (argv.join(' ').match(URL_PATTERN) ?? []);
  const scriptPath = getScriptPath(argv);
  if (!scriptPath || isStubbed(posix.basename(scriptPath), stubNames)) return [];
  const script = getFiles().find(({ path }) => posix.basename(path) === posix.basename(scriptPath));
  const code = String(script?.bytes ?? '').replace(/^[ \t]*(#|\/\/).*/gm, '');
  const call = HTTP_CALL.exec(code);
  if (!call || (call[1] && isStubbed(call[1], stubNames))) return [];
  const values = Object.entries(env).flatMap(([variable, value]) => (code.includes(variable) ? value : []));
  const origins = [...argv, ...values, code].join(' ').match(URL_PATTERN) ?? [];
  return origins.filter(
    (origin) => !BACKGROUND_JOB.test(code) || !isLoopbackHost(URL.parse(origin)?.hostname ?? ''),
  );
}
