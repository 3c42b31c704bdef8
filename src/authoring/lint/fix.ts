import { chmodSync, readdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Host } from '../../runtime/host.ts';
import { parseSkill, SKILL_FILE, type Skill } from '../../runtime/skills/skill.ts';
import { type EditOptions, type EditResult, editFile, setField } from '../edit.ts';
import { applyEdits } from './edits.ts';
import { type LintOptions, lintSkill } from './lint.ts';
import type { Finding, Repair } from './rules.ts';

/** A repair can expose another violation: closing the frontmatter may reveal that it has no name. */
const MAX_PASSES = 5;

interface LintedSkill {
  skill: Skill;
  findings: Finding[];
}

const listRepairs = (findings: Finding[]): Repair[] => findings.flatMap(({ repair }) => repair ?? []);

/** Returns `skill` itself if `source` changes a listed field, as a repair of badly broken frontmatter can. */
function replaceSource(skill: Skill, source: string): Skill {
  if (source === skill.source) return skill;
  const { file, dir, scope, encodingWarning } = skill;
  const edited = parseSkill(source, { file, dir, scope, encodingWarning }).skill;
  return (['name', 'description', 'whenToUse'] as const).every((key) => edited[key] === skill[key])
    ? edited
    : skill;
}

/** `skill` with every text repair applied. Writes no file. */
export function repairSkill(skill: Skill, options: LintOptions): Skill {
  return applyTextRepairs({ skill, findings: lintSkill(skill, options) }, options).skill;
}

/** `skill` with the text repairs of `findings`, and not those that they expose. Writes no file. */
export function applyRepairsOnce({ skill, findings }: LintedSkill): Skill {
  const repairs = listRepairs(findings);
  const edits = repairs.flatMap((repair) => (repair.kind === 'edit' ? repair.edits : []));
  let edited = replaceSource(skill, applyEdits(skill.source, edits));
  for (const { key, value } of repairs.filter((repair) => repair.kind === 'field'))
    edited = replaceSource(edited, setField(edited.source, key, value));
  return edited;
}

function applyTextRepairs({ skill, findings }: LintedSkill, options: LintOptions): LintedSkill {
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const edited = applyRepairsOnce({ skill, findings });
    if (edited === skill) break;
    [skill, findings] = [edited, lintSkill(edited, options)];
  }
  return { skill, findings };
}

/** The diff of the text repairs. Writes no file. */
export function previewFix(
  original: LintedSkill,
  host: Host,
  options: LintOptions & Pick<EditOptions, 'onDiff'>,
): EditResult {
  const { file, source } = applyTextRepairs(original, options).skill;
  return editFile({ file, before: original.skill.source, after: source }, host, {
    write: false,
    onDiff: options.onDiff,
  });
}

/** Applies every repair on disk, and returns the remaining findings. */
export function fixSkill(
  original: LintedSkill,
  host: Host,
  options: LintOptions & Pick<EditOptions, 'onDiff'>,
): { findings: Finding[]; edit: EditResult } {
  const { skill, findings } = applyTextRepairs(original, options);
  const change = { file: skill.file, before: original.skill.source, after: skill.source };
  const edit = editFile(change, host, { write: true, onDiff: options.onDiff });
  if (listRepairs(findings).length === 0) return { findings, edit };
  return { findings: lintSkill(applyFileRepairs({ skill, findings }), options), edit };
}

/** Applies the repairs that change a file's mode or name. Returns `skill` with its current path. */
export function applyFileRepairs({ skill, findings }: LintedSkill): Skill {
  for (const repair of listRepairs(findings)) {
    if (repair.kind === 'chmod') {
      const { mode } = statSync(repair.file);
      // Sets each execute bit whose read bit is set.
      chmodSync(repair.file, mode | ((mode & 0o444) >> 2));
    } else if (repair.kind === 'rename' && !readdirSync(skill.dir).includes(SKILL_FILE)) {
      const file = join(dirname(skill.file), SKILL_FILE);
      renameSync(skill.file, file);
      skill = { ...skill, file };
    }
  }
  return skill;
}
