import type { ServerEvent } from './protocol.ts';

export interface EventHub {
  /** `listener` receives the `hello` event at once, then every broadcast event, as JSON. */
  subscribe(listener: (json: string) => void): Disposable;
  broadcast(event: ServerEvent): void;
}

export function createEventHub(
  createHello: () => ServerEvent,
  serializeJson: (value: unknown) => string,
): EventHub {
  const listeners = new Set<(json: string) => void>();
  return {
    subscribe(listener) {
      listener(serializeJson(createHello()));
      listeners.add(listener);
      return { [Symbol.dispose]: () => void listeners.delete(listener) };
    },
    broadcast(event) {
      if (listeners.size === 0) return;
      const json = serializeJson(event);
      for (const listener of listeners) listener(json);
    },
  };
}
