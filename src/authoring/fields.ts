import type { Field } from '../runtime/skills/frontmatter.ts';
import type { Skill } from '../runtime/skills/skill.ts';

/** The six fields of the open Agent Skills specification. */
export const SPEC_FIELDS = ['name', 'description', 'license', 'compatibility', 'metadata', 'allowed-tools'];

/** The fields that Claude Code reads in addition to `SPEC_FIELDS`. */
export const CLAUDE_FIELDS = [
  'when_to_use',
  'model',
  'disable-model-invocation',
  'argument-hint',
  'arguments',
  'user-invocable',
  'disallowed-tools',
  'effort',
  'context',
  'agent',
  'hooks',
  'paths',
  'shell',
];

export const THCLAWS_FIELDS = [
  'whenToUse',
  'when_to_use',
  'model',
  'isolated',
  'tool-gate',
  'short_description',
];

export const MAX_NAME_LENGTH = 64;
export const MAX_DESCRIPTION_LENGTH = 1024;

export const isSpecName = (name: string): boolean =>
  /^[\p{L}\p{N}]+(-[\p{L}\p{N}]+)*$/u.test(name.normalize('NFKC')) &&
  name === name.toLowerCase() &&
  [...name].length <= MAX_NAME_LENGTH;

/** Converts `name` to one that the specification allows. The result may be empty. */
export function toSpecName(name: string): string {
  const normalizedName = name.normalize('NFKC').toLowerCase();
  const words = normalizedName.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return words.join('-').slice(0, MAX_NAME_LENGTH).replace(/-$/, '');
}

/** Whether `skill` depends on syntax that only thClaws and skillgauge read. Claude Code reads `when_to_use`. */
export const usesThclawsSyntax = ({ body, whenToUse, fields }: Skill): boolean =>
  body.includes('{skill_dir}') || (whenToUse !== '' && !fields.has('when_to_use'));

/** Returns the same key for `whenToUse`, `when_to_use` and `When-To-Use`. */
export const normalizeFieldKey = (key: string): string => key.toLowerCase().replace(/[-_]/g, '');

/** Returns the field that matches `key` in any spelling, with that spelling. */
export function findField(fields: Map<string, Field>, key: string): [string, Field] | undefined {
  const field = fields.get(key);
  return field
    ? [key, field]
    : [...fields].find(([spelling]) => normalizeFieldKey(spelling) === normalizeFieldKey(key));
}

export const getFieldLine = (fields: Map<string, Field>, key: string): number =>
  findField(fields, key)?.[1].line ?? 1;

/** The normalized keys of the fields that change an agent's behaviour, as opposed to metadata. */
export const ACTIVE_FIELDS: ReadonlySet<string> = new Set(
  [...THCLAWS_FIELDS, ...CLAUDE_FIELDS, 'allowed-tools'].map(normalizeFieldKey),
);
