import { InvalidArgumentError, Option } from 'commander';
import type { Shard } from '../../eval/data/shard.ts';
import type { Prices } from '../../eval/plan/prices.ts';
import { AGENT_NAMES, type AgentName } from '../../runtime/agents/names.ts';

export function createIntegerParser(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    const range = max < Number.MAX_SAFE_INTEGER ? `from ${min} to ${max}` : `of at least ${min}`;
    throw new InvalidArgumentError(`Expected an integer ${range}.`);
  };
}

export function parsePositiveNumber(text: string): number {
  const value = Number(text.replace(/^\$/, ''));
  if (value > 0) return value;
  throw new InvalidArgumentError('Expected a number greater than 0.');
}

export function parseFraction(text: string): number {
  const value = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text || 'none');
  if (value >= 0 && value <= 1) return value;
  throw new InvalidArgumentError('Expected a fraction from 0 to 1, or a percentage such as 90%.');
}

export function parseShard(text: string): Shard {
  const [, index, count] = /^(\d+)\/(\d+)$/.exec(text) ?? [];
  if (index && count) return { index: Number(index), count: Number(count) };
  throw new InvalidArgumentError('Expected INDEX/COUNT, such as 1/4.');
}

/** Accumulates the values of a flag that may be repeated, or given a comma-separated list. */
export function collectList(text: string, previous: string[] = []): string[] {
  const items = text.split(',').map((item) => item.trim());
  return [...previous, ...items.filter(Boolean)];
}

export function collectAgents(text: string, previous?: AgentName[]): AgentName[] {
  const names = collectList(text, previous) as AgentName[];
  if (names.length > 0 && names.every((name) => AGENT_NAMES.includes(name))) return names;
  throw new InvalidArgumentError(`Expected ${AGENT_NAMES.join(', ')}.`);
}

export function createSandboxOption(): Option {
  return new Option('--sandbox <kind>', "the sandbox that runs a model's commands")
    .choices(['auto', 'system', 'virtual', 'none'])
    .default('auto');
}

export function createProtocolOption(): Option {
  const description = 'the tool-calling protocol (default: the best that the model supports)';
  return new Option('--protocol <name>', description).choices(['native', 'json', 'text']);
}

export function collectPrice(text: string, previous: Prices = {}): Prices {
  const [, id, amounts] = /^(.+)=(\d*\.?\d+(?:\/\d*\.?\d+){1,3})$/.exec(text) ?? [];
  if (!id || !amounts)
    throw new InvalidArgumentError('Expected MODEL=INPUT/OUTPUT, such as claude-sonnet-4-6=3/15.');
  const [input = 0, output = 0, cacheRead, cacheWrite] = amounts.split('/').map(Number);
  return { ...previous, [id]: { input, output, cacheRead, cacheWrite } };
}
