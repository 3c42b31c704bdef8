import { diffArrays } from 'diff';
import type { SkillRecord } from '../data/run.ts';

type SkillVersion = Pick<SkillRecord, 'instructions'>;

/**
 * Maps each step number of `source` to the number of the same step in `target`. A step is identified by its
 * commands, or by its text if it has none. A step that `target` lacks has no entry.
 */
export function mapSteps(source: SkillVersion, target: SkillVersion): Map<number, number> {
  const [sourceKeys, targetKeys] = [listStepKeys(source), listStepKeys(target)];
  const mapping = new Map<number, number>();
  let [sourceStep, targetStep] = [1, 1];
  // The longest common subsequence distinguishes equal steps by their context.
  for (const { added, removed, count } of diffArrays(sourceKeys, targetKeys)) {
    if (!added && !removed)
      for (let offset = 0; offset < count; offset++) mapping.set(sourceStep + offset, targetStep + offset);
    if (!added) sourceStep += count;
    if (!removed) targetStep += count;
  }
  const usedSteps = new Set(mapping.values());
  for (const [index, key] of sourceKeys.entries()) {
    if (mapping.has(index + 1)) continue;
    const movedStep =
      1 +
      targetKeys.findIndex((targetKey, targetIndex) => targetKey === key && !usedSteps.has(targetIndex + 1));
    if (movedStep === 0) continue;
    mapping.set(index + 1, movedStep);
    usedSteps.add(movedStep);
  }
  return mapping;
}

/** One key for each step, in order. The number in a heading such as "Step 2" is not part of the key. */
function listStepKeys(skill: SkillVersion): string[] {
  return skill.instructions.flatMap(({ step, text, commands: references }) => {
    if (step === undefined) return [];
    const commands = references.flatMap(({ command, duty }) =>
      ['example', 'forbidden'].includes(duty) ? [] : command,
    );
    return JSON.stringify(
      commands.length > 0 ? commands : text.replace(/^(\D{0,12})\d+/, '$1').replace(/\s+/g, ' '),
    );
  });
}
