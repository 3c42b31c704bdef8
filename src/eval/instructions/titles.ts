// What a section's title says of its role in the skill.
import type { Block } from './blocks.ts';

const SEQUENCE_TITLE =
  /\b(?:workflow|procedure|process|steps|step.by.step|checklist|protocol|algorithm)\b|ขั้นตอน|手順|ワークフロー|プロセス|步骤|流程/i;
const TASK_TITLE =
  /\b(?:instructions|execution|what to do|how to run)\W*$|^\W*(?:run|execute|actions?|(?:your |the )?task)\W*$/i;
/** These sections add to a procedure, and do not compete with it. */
export const COMPLEMENT_TITLE =
  /^\W*(?:before\b|pre-|preflight|prepar|first\b|verif|validat|final|finish|when (?:you are )?done|wrap)/i;
/** A list here is a menu or advice, even if it is the only numbered one. */
export const CATALOGUE_TITLE =
  /\b(?:recipes|workflows|commands|operations|capabilities|features|patterns|use cases|scenarios|modes|tasks|tools|scripts|resources|practices|principles|guidelines|guidance|notes|related|integration)\b|ケース|機能|パターン/i;
/** Its commands are for some requests only, unless it has the skill's only steps. */
const OCCASIONAL_TITLE =
  /\b(?:usage|quick ?start|getting started|install(?:ation|ing)?|set-?up|prerequisites|requirements|dependencies|configuration|maintenance|clean(?:ing)? ?up|next steps|follow-up)\b|ติดตั้ง/i;
/** A check that such a section orders is made on every run. */
export const PRELIMINARY_TITLE = /\b(?:prerequisites|requirements|context)\W*$/i;

export const isMenuTitle = ({ prose }: Block): boolean =>
  CATALOGUE_TITLE.test(prose) || OCCASIONAL_TITLE.test(prose);
export const isSequenceTitle = (heading: Block): boolean =>
  SEQUENCE_TITLE.test(heading.prose) && !isMenuTitle(heading);
export const isProcedureTitle = (heading: Block): boolean =>
  isSequenceTitle(heading) || (TASK_TITLE.test(heading.prose) && !isMenuTitle(heading));
