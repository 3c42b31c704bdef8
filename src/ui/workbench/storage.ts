import { serverInfo } from './connection.ts';
import { createStore, type Store, useStore } from './store.ts';

const stores = new Map<string, Store<unknown>>();

/** The keys whose values are only in memory, because the browser's storage is full or disabled. */
export const unstoredKeys = createStore<string[]>([]);

/** Projects may use the same origin at different times. */
const getStorageKey = (key: string): string => `skillgauge:${serverInfo.value?.projectDirectory}:${key}`;

function readItem(storageKey: string): unknown {
  try {
    return JSON.parse(localStorage.getItem(storageKey) ?? 'null') ?? undefined;
  } catch {
    return undefined;
  }
}

function getStore(key: string): Store<unknown> {
  const storageKey = getStorageKey(key);
  const store = stores.get(storageKey) ?? createStore(readItem(storageKey));
  stores.set(storageKey, store);
  return store;
}

export function readStored<Value>(key: string): Value | undefined {
  return getStore(key).value as Value | undefined;
}

/** An undefined `value` deletes the entry. */
export function writeStored(key: string, value: unknown): void {
  getStore(key).setValue(value);
  const otherKeys = unstoredKeys.value.filter((other) => other !== key);
  try {
    if (value === undefined) localStorage.removeItem(getStorageKey(key));
    else localStorage.setItem(getStorageKey(key), JSON.stringify(value));
    if (unstoredKeys.value.includes(key)) unstoredKeys.setValue(otherKeys);
  } catch {
    unstoredKeys.setValue([...otherKeys, key]);
  }
}

/** Like `useState`, but the value survives a reload, and all components and tabs with that `key` share it. */
export function useDraft<Value>(
  key: string,
  initialValue: Value,
): [Value, (value: Value) => void, () => void] {
  const value = useStore(getStore(key)) as Value | undefined;
  return [value ?? initialValue, (next) => writeStored(key, next), () => writeStored(key, undefined)];
}

addEventListener('storage', ({ key }) => key && stores.get(key)?.setValue(readItem(key)));
