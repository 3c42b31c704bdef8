import { useLayoutEffect, useState } from 'preact/hooks';

/** An undefined or empty value is omitted from the URL. */
export type UrlParams = Record<string, string | number | undefined>;

/** The state in the fragment, `#/PATH?KEY=VALUE`. A fragment also works in a report that is opened as a file. */
export interface UrlLocation {
  path: string;
  params: Record<string, string | undefined>;
}

interface NavigationOptions {
  /** Replaces the current history entry, as for each keystroke in a search field. */
  replace?: boolean;
  /** The `history.state` of a new entry. A replaced entry keeps its state. */
  state?: unknown;
}

export function readLocation(): UrlLocation {
  const [, path = '', query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path, params: Object.fromEntries(new URLSearchParams(query)) };
}

export function createHref(path: string, params: UrlParams = {}): string {
  const entries = Object.entries(params).flatMap(([key, value = '']) =>
    value === '' ? [] : [[key, String(value)]],
  );
  const query = String(new URLSearchParams(entries)).replaceAll('%2F', '/');
  return `#/${path}${query && `?${query}`}`;
}

export function navigateTo(href: string, { replace, state = null }: NavigationOptions = {}): void {
  if (href === location.hash) return;
  if (replace) history.replaceState(history.state, '', href);
  else history.pushState(state, '', href);
  dispatchEvent(new Event('hashchange'));
}

/** The current URL with `changes` merged into its parameters. */
export function createParamsHref(changes: UrlParams): string {
  const { path, params } = readLocation();
  return createHref(path, { ...params, ...changes });
}

export function updateParams(changes: UrlParams, options?: NavigationOptions): void {
  navigateTo(createParamsHref(changes), options);
}

/** Renders the component again whenever the value of `readValue` changes. */
function useFragmentValue(readValue: () => string | undefined): string | undefined {
  const value = readValue();
  const [, setRevision] = useState(0);
  useLayoutEffect(() => {
    const checkValue = (): void => {
      if (readValue() !== value) setRevision((revision) => revision + 1);
    };
    // An earlier effect may have changed the URL since this render.
    checkValue();
    addEventListener('hashchange', checkValue);
    return () => removeEventListener('hashchange', checkValue);
  });
  return value;
}

/** Renders the component again whenever the fragment changes. */
export function useLocation(): UrlLocation {
  useFragmentValue(() => location.hash);
  return readLocation();
}

/** Like `useState`, for the URL parameter `key`. `defaultValue` is not written to the URL. */
export function useParam(
  key: string,
  defaultValue = '',
  options?: NavigationOptions,
): [string, (value: string) => void] {
  return [
    useFragmentValue(() => readLocation().params[key]) ?? defaultValue,
    (value) => updateParams({ [key]: value === defaultValue ? undefined : value }, options),
  ];
}
