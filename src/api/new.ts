import { assertSkillName, type ScaffoldOptions, scaffoldSkill } from '../authoring/scaffold/scaffold.ts';
import { TEMPLATES, type TemplateName } from '../authoring/scaffold/templates.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { InputError } from '../runtime/errors.ts';
import { readConfig } from './config.ts';

/** Each callback is called only if its option is missing. */
export interface NewInput extends Partial<ScaffoldOptions> {
  askName?(): Promise<string | undefined>;
  askDescription?(): Promise<string | undefined>;
  askTemplate?(templates: Record<TemplateName, { summary: string }>): Promise<TemplateName | undefined>;
}

/** `skillgauge new`: writes a skill and its suite. */
export async function createSkill(input: NewInput, { host }: OperationContext) {
  const name = input.name ?? (await input.askName?.());
  if (!name) throw new InputError('no-name', 'The skill needs a name.', 'Run `skillgauge new NAME`.');
  assertSkillName(name);
  const description = input.description ?? (await input.askDescription?.());
  const template = input.template ?? (await input.askTemplate?.(TEMPLATES));
  return scaffoldSkill({ ...input, name, description, template }, readConfig(host).thresholds, host);
}

export function listTemplates(): { name: TemplateName; summary: string }[] {
  return Object.entries(TEMPLATES).map(([name, { summary }]) => ({ name: name as TemplateName, summary }));
}
