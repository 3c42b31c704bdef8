import { type Host, readEnv } from './host.ts';
import { PROVIDERS } from './models/ids.ts';

/** A shorter value is a placeholder for a server that needs no key, such as `ollama`, and occurs in ordinary text. */
const MIN_KEY_LENGTH = 12;
const OTHER_KEY_VARIABLES = ['HF_TOKEN', 'GITHUB_TOKEN', 'GH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'];

/** The API keys in the environment, longest first. */
export function listApiKeys(host: Host): { variable: string; value: string }[] {
  return [...Object.values(PROVIDERS).flatMap(({ keyVariables }) => keyVariables), ...OTHER_KEY_VARIABLES]
    .map((variable) => ({ variable, value: readEnv(host, variable) ?? '' }))
    .filter(({ value }) => value.length >= MIN_KEY_LENGTH)
    .sort((a, b) => b.value.length - a.value.length);
}

/** Returns a function that replaces each API key in serialized JSON with the name of its variable. */
export function createKeyRedactor(host: Host): (json: string) => string {
  const keys = listApiKeys(host).map(({ variable, value }) => ({
    escapedValue: JSON.stringify(value).slice(1, -1),
    placeholder: `[${variable}]`,
  }));
  return (json) => keys.reduce((text, key) => text.replaceAll(key.escapedValue, key.placeholder), json);
}
