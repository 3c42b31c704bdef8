import { isRecord } from '../../../runtime/record.ts';
import type { ParsedDocument } from '../document.ts';
import type { CaseInputs, SkillPattern, SuiteWarning } from '../draft.ts';
import { variablesSchema } from '../variables.ts';

// Conversions of fields that several tools' files have.

export const ANY_SKILL: SkillPattern = { label: 'any skill', matches: () => true };

/** Whether `value` is a placeholder for no value, such as Python's `None`. */
export const isNoneWord = (value: string): boolean =>
  /^(none|null|nil|n\/a|no[ _-]?(skill|script|match)s?|-|)\.?$/i.test(
    value
      .normalize('NFKC')
      .trim()
      .replace(/^[(<_]+|[)>_]+$/g, ''),
  );

export const isEmptyValue = (value: unknown): boolean =>
  value == null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);

/** A warning for each non-empty field of `document` that `isKnownKey` rejects. */
export function listUnusedFields(
  { file, value, getLine }: ParsedDocument,
  isKnownKey: (key: string) => boolean,
): SuiteWarning[] {
  return Object.entries(isRecord(value) ? value : {})
    .filter(([key, field]) => !isKnownKey(key) && !isEmptyValue(field))
    .map(([key]) => ({ file, line: getLine([key]), message: `The field "${key}" is not used.` }));
}

/** The `problem` of a case that sets any of the unsupported `fields`. */
export function describeUnsupportedFields(fields: Record<string, unknown>): string | undefined {
  const key = Object.keys(fields).find((name) => !isEmptyValue(fields[name]));
  return key && `${key} is not supported`;
}

/** Converts `variables` to a case's `env`. A name that the sandbox reserves is a `problem`. */
export function convertVariables(
  variables: Record<string, string> = {},
): Pick<CaseInputs, 'env' | 'problem'> {
  const [issue] = variablesSchema.safeParse(variables).error?.issues ?? [];
  if (issue) return { problem: `the variable ${String(issue.path[0])} cannot be set: ${issue.message}` };
  return isEmptyValue(variables) ? {} : { env: variables };
}
