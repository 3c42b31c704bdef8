import { InputError } from '../../runtime/errors.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { readText } from '../../runtime/text-file.ts';
import { findPluginCaseFile } from './imported/plugin.ts';
import type { SkillIndex } from './skill-index.ts';
import { resolveTargetSkill } from './target-skill.ts';

const NATIVE_SECTION = /^(trigger|follow):|^\{.*"(trigger|follow)": ?[[{]/m;
const IMPORTED_CASE = /"(should_trigger|expected_output|assertions|expectations)" *:/;
const SKILL_KEY = /skills?(?:_?name)?["']? *:/gi;
const SKILL_REFERENCE = /(?:^skill|"skill(?:_name)?") *: *["']?([^\n"',}]+)/m;

/** The target skill of a suite in a common format, found without parsing the file. Undefined if that is uncertain. */
export async function peekTargetSkill(file: string, skillIndex: SkillIndex): Promise<Skill | undefined> {
  try {
    const text = readText(file);
    const isNative = NATIVE_SECTION.test(text);
    const ref = SKILL_REFERENCE.exec(text)?.[1]?.trim();
    const hasOtherSkillKey = (text.match(SKILL_KEY) ?? []).length > (ref ? 1 : 0);
    if (!(isNative || IMPORTED_CASE.test(text)) || hasOtherSkillKey) return undefined;
    if (
      /expect\w*_?(skill|route)|"(expected|should_not_trigger|not_loads|loads|forbid)" *:/i.test(text) ||
      findPluginCaseFile(file)
    )
      return undefined;
    const skill = ref ? { ref, line: 1 } : undefined;
    return await resolveTargetSkill({ file, skill, imported: !isNative }, skillIndex);
  } catch (error) {
    // `readSuite` reports the error.
    if (error instanceof InputError || (error as NodeJS.ErrnoException).syscall) return undefined;
    throw error;
  }
}
