import { type Diagnostic, InputError } from '../../runtime/errors.ts';
import { formatSuggestion } from '../../runtime/suggest.ts';
import type { Edit } from './edits.ts';

export type Level = 'off' | Diagnostic['severity'];

const LEVELS: readonly Level[] = ['off', 'info', 'warning', 'error'];

/** The thClaws manual's guidelines on writing skills for small models. */
export const STYLE_RULES = [
  'hedged-instruction',
  'unnumbered-steps',
  'scattered-failure-handling',
  'nested-list',
] as const;

export type StyleRule = (typeof STYLE_RULES)[number];

/** Every rule, with its default level. */
export const RULES = {
  'hedged-instruction': 'warning',
  'unnumbered-steps': 'warning',
  'scattered-failure-handling': 'warning',
  'nested-list': 'warning',
  unreadable: 'error',
  'no-frontmatter': 'error',
  'unclosed-frontmatter': 'error',
  'invalid-yaml': 'error',
  'text-before-frontmatter': 'warning',
  'duplicate-key': 'warning',
  'unquoted-colon': 'warning',
  'unquoted-hash': 'warning',
  'unquoted-brackets': 'warning',
  'file-name-case': 'warning',
  'not-utf8': 'warning',
  'no-name': 'warning',
  'invalid-name': 'warning',
  'name-mismatch': 'warning',
  'duplicate-name': 'warning',
  'invalid-field': 'warning',
  'misspelt-field': 'warning',
  'unknown-field': 'off',
  'no-description': 'error',
  'description-too-long': 'warning',
  'no-trigger': 'warning',
  'similar-description': 'warning',
  'empty-body': 'warning',
  'body-too-long': 'warning',
  'missing-script': 'error',
  'script-not-executable': 'error',
  'script-crlf': 'error',
  'dead-link': 'warning',
  'missing-skill': 'warning',
  'stale-export': 'warning',
  'agent-drops-skill': 'error',
  'agent-ignores': 'warning',
  'agent-misreads': 'warning',
  'unknown-rule': 'warning',
} as const satisfies Record<string, Level>;

export type Rule = keyof typeof RULES;

export const isRule = (name: string): name is Rule => Object.hasOwn(RULES, name);

/** The change that `--fix` makes for a finding. It preserves the skill's meaning. */
export type Repair =
  | { kind: 'edit'; edits: Edit[] }
  | { kind: 'field'; key: string; value: string }
  | { kind: 'chmod'; file: string }
  | { kind: 'rename' };

export interface Finding extends Diagnostic {
  /** Advice for the author. */
  fix: string;
  repair?: Repair;
}

/** A finding before the configured levels are applied. `severity` overrides the rule's default level. */
export interface RuleViolation extends Pick<Finding, 'line' | 'message' | 'fix' | 'repair'> {
  rule: Rule;
  severity?: Diagnostic['severity'];
}

export const suggestRule = (name: string): string => formatSuggestion(name, Object.keys(RULES));

/** Validates rule levels from a flag or a file. `formatLocation` returns a message prefix, such as "file:3: ". */
export function validateRuleLevels(
  settings: Record<string, string>,
  formatLocation: (name: string) => string = () => '',
): Record<string, Level> {
  for (const [name, level] of Object.entries(settings)) {
    if (!isRule(name)) {
      const message = `${formatLocation(name)}Unknown lint rule "${name}".${suggestRule(name)}`;
      throw new InputError('unknown-rule', message, `The rules are ${Object.keys(RULES).join(', ')}.`);
    }
    if (!LEVELS.includes(level as Level)) {
      const hint = `Write ${name}=LEVEL, with one of ${LEVELS.join(', ')}.`;
      throw new InputError('bad-level', `Invalid level "${level}" for the rule ${name}.`, hint);
    }
  }
  return settings as Record<string, Level>;
}
