import { unescape as decodePercent } from 'node:querystring';

export interface RequestLine {
  method: string;
  url: string;
}

/** A parsed `[METHOD] URL`. `*` in the host, the path or a query value matches any characters. */
export interface RequestPattern {
  /** Undefined for any method. */
  method?: string;
  url: URL;
}

export const isLoopbackHost = (hostname: string): boolean =>
  ['localhost', '127.0.0.1', '0.0.0.0', '[::1]'].includes(hostname);

/** Returns undefined if `text` is not an optional method followed by an absolute HTTP or HTTPS URL. */
export function parseRequestPattern(text: string): RequestPattern | undefined {
  const [, method = '*', address = ''] = /^(?:([a-z]+|\*)\s+)?(https?:\/\/\S+)$/i.exec(text.trim()) ?? [];
  const url = URL.parse(address);
  return url ? { method: method === '*' ? undefined : method.toUpperCase(), url } : undefined;
}

/** The ports of the `patterns` that have a loopback host. A scheme's default port is listed as 0. */
export function listLoopbackPorts(patterns: string[]): number[] {
  return patterns
    .flatMap((pattern) => parseRequestPattern(pattern)?.url ?? [])
    .filter(({ hostname }) => isLoopbackHost(hostname))
    .map(({ port }) => Number(port));
}

/** A request may have additional query parameters, in any order, and may differ by a trailing slash. */
export function matchesRequest({ method, url: expected }: RequestPattern, request: RequestLine): boolean {
  const actual = URL.parse(request.url);
  const getHost = ({ hostname }: URL): string => (isLoopbackHost(hostname) ? 'localhost' : hostname);
  const getPath = ({ pathname }: URL): string => decodePercent(pathname).replace(/(?<=.)\/$/, '');
  return (
    actual !== null &&
    request.method === (method ?? request.method) &&
    actual.protocol === expected.protocol &&
    actual.port === expected.port &&
    matchesWildcard(getHost(expected), getHost(actual)) &&
    matchesWildcard(getPath(expected), getPath(actual)) &&
    [...expected.searchParams].every(([name, pattern]) =>
      actual.searchParams.getAll(name).some((value) => matchesWildcard(pattern, value)),
    )
  );
}

/** The number of literal characters in the URL. Among equal URLs, a pattern with a method ranks higher. */
export function getSpecificity({ method, url }: RequestPattern): number {
  return 4 * url.href.replaceAll('*', '').length + (url.href.includes('*') ? 0 : 2) + (method ? 1 : 0);
}

/** Does not backtrack. A glob library would also interpret `?`, brackets and braces, which are literal in a URL. */
function matchesWildcard(pattern: string, text: string): boolean {
  const [prefix = '', ...parts] = pattern.split('*');
  const suffix = parts.pop();
  if (suffix === undefined) return text === pattern;
  let offset = prefix.length;
  for (const part of parts) {
    const index = text.indexOf(part, offset);
    if (index < 0) return false;
    offset = index + part.length;
  }
  return text.startsWith(prefix) && text.slice(offset).endsWith(suffix);
}
