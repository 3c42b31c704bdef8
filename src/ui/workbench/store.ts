import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that several components render. */
export interface Store<Value> {
  value: Value;
  setValue(value: Value): void;
  /** Returns the function that removes `listener`. */
  subscribe(listener: () => void): () => void;
}

export function createStore<Value>(initialValue: Value): Store<Value> {
  const listeners = new Set<() => void>();
  const store: Store<Value> = {
    value: initialValue,
    setValue(value) {
      store.value = value;
      for (const listener of [...listeners]) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
  return store;
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, setRevision] = useState(0);
  const { value } = store;
  useLayoutEffect(() => {
    const rerender = (): void => setRevision((revision) => revision + 1);
    // A child's effect may have set the value since this render.
    if (store.value !== value) rerender();
    return store.subscribe(rerender);
  }, [store]);
  return value;
}
