import type { Agent } from 'node:http';
import { type Host, readEnv } from './host.ts';
import { redactUrl } from './redact.ts';

/** The options of Node's built-in proxy support. */
export type ProxySettings = Partial<Record<'http_proxy' | 'https_proxy' | 'no_proxy', string>>;

// biome-ignore lint/style/noRestrictedGlobals: every command imports this module, so `node:http` loads on demand.
const { getBuiltinModule } = process;

const LOOPBACK = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

export const isLoopback = (url: URL): boolean => LOOPBACK.test(url.hostname);

/** Undefined if `host` sets no proxy. As in curl, lower case takes precedence and the scheme defaults to HTTP. */
export function readProxySettings(host: Host): ProxySettings | undefined {
  const readVariable = (name: string) => readEnv(host, name, name.toUpperCase());
  const [http_proxy, https_proxy] = ['http_proxy', 'https_proxy'].map((name) =>
    readVariable(name)?.replace(/^(?!.*:\/\/)/, 'http://'),
  );
  if (!http_proxy && !https_proxy) return undefined;
  const hostnames = readVariable('no_proxy')?.match(/[^\s,]+/g) ?? [];
  // `http.Agent` matches subdomains only for an entry with a leading dot; curl and `fetch` match them for any.
  const domains = hostnames.filter((name) => /^[a-z]/i.test(name)).map((name) => `.${name}`);
  const no_proxy = [...hostnames, ...domains, 'localhost', '127.0.0.1', '::1'].join(',');
  return { http_proxy, https_proxy, no_proxy };
}

/** The proxy variable that applies to `url`, before `NO_PROXY` is consulted. */
function findProxy(url: URL, settings: ProxySettings | undefined) {
  const variable = url.protocol === 'https:' ? 'https_proxy' : 'http_proxy';
  const proxyUrl = settings?.[variable];
  return proxyUrl && !isLoopback(url) ? { name: variable.toUpperCase(), url: proxyUrl } : undefined;
}

/** A suffix for the message of a failed request to `requestUrl`: it names the proxy, without its credentials. */
export function describeProxy(requestUrl: string, settings: ProxySettings | undefined): string {
  const url = URL.parse(requestUrl);
  const proxy = url && findProxy(url, settings);
  return proxy ? `; ${proxy.name} is ${redactUrl(proxy.url)}` : '';
}

/** Whether a proxy is set for `url`. Throws for one that Node would silently bypass, such as a SOCKS proxy. */
function hasProxy(url: URL, settings: ProxySettings | undefined): boolean {
  const proxy = findProxy(url, settings);
  if (proxy && !(/^https?:\/\//.test(proxy.url) && URL.canParse(proxy.url)))
    throw new Error('the proxy is not a valid http:// or https:// URL');
  return proxy !== undefined;
}

const agents = new Map<string, Agent>();

/** The agent for a request to `url`. Undefined selects Node's global agent. */
export function getProxyAgent(url: URL, settings: ProxySettings | undefined): Agent | undefined {
  if (!settings) return undefined;
  const transport = url.protocol === 'https:' ? getBuiltinModule('https') : getBuiltinModule('http');
  const proxyEnv = hasProxy(url, settings) ? settings : undefined;
  // The global agent's options. `timeout` bounds a tunnel's handshake and an idle socket, but not a response.
  return agents.getOrInsertComputed(
    JSON.stringify([url.protocol, proxyEnv]),
    () => new transport.Agent({ keepAlive: true, timeout: 5000, proxyEnv }),
  );
}

let globalProxy: { referenceCount: number; restore(): void } | undefined;

/** Routes the global `fetch` through the proxy until the result is disposed. Overlapping calls share one proxy. */
function enableFetchProxy(url: URL, settings: ProxySettings | undefined): Disposable | undefined {
  if (!hasProxy(url, settings)) return undefined;
  globalProxy ??= {
    referenceCount: 0,
    restore: getBuiltinModule('http').setGlobalProxyFromEnv(settings),
  };
  const sharedProxy = globalProxy;
  sharedProxy.referenceCount++;
  return {
    [Symbol.dispose]() {
      if (--sharedProxy.referenceCount > 0) return;
      sharedProxy.restore();
      globalProxy = undefined;
    },
  };
}

/** `fetch` selects its dispatcher synchronously, so no other request in the process sees the proxy. */
export async function fetchWithProxy(
  url: URL,
  init: RequestInit,
  settings: ProxySettings | undefined,
): Promise<Response> {
  using _proxy = enableFetchProxy(url, settings);
  return fetch(url, init);
}
