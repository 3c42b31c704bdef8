import type { Case, Metric } from '../../eval/data/case.ts';
import { parseSkillBody } from '../../eval/instructions/parse.ts';
import { findSkillFileByName } from '../../eval/instructions/skill-files.ts';
import type { Result } from '../../eval/score/summary.ts';
import { parseSkill, type Skill } from '../../runtime/skills/skill.ts';
import { setField } from '../edit.ts';
import { applyStyleRewrite, REWRITE_ORDER } from '../lint/rewrites.ts';
import type { StyleRule } from '../lint/rules.ts';
import type { Writer } from '../writer.ts';
import { findProhibitions, preservesClauses, preservesProhibitions } from './prohibitions.ts';
import { copiesPrompt } from './prompts.ts';

export interface Candidate {
  /** How the candidate was generated, for display. */
  origin: string;
  skill: Skill;
  /** From `--candidate`. It always gets trials. */
  isFromUser?: boolean;
}

/** The inputs of candidate generation. Held-out prompts are used only to reject a candidate that copies one. */
export interface TrainingData {
  original: Skill;
  /** The best version so far, which candidates are derived from. */
  skill: Skill;
  files: string[];
  /** The results of `skill` on the training cases, one per target model. */
  results: Result[];
  trainingCases: Case[];
  /** The prompts of all cases, including held-out cases and competitors' cases. */
  testPrompts: string[];
  writer?: Writer;
}

export const COPIES_PROMPT = 'it copies a test prompt';
const MAX_FAILURES_IN_PROMPT = 8;
/** The most body candidates in one round. */
export const MAX_BODY_COUNTS = { rules: REWRITE_ORDER.length + 2, writer: 1 };

export function replaceSource(skill: Skill, source: string): Skill {
  return parseSkill(source, { file: skill.file, dir: skill.dir, scope: skill.scope }).skill;
}

export function replaceBody(skill: Skill, body: string): Skill {
  return replaceSource(skill, skill.source.slice(0, skill.source.length - skill.body.length) + body);
}

export function replaceDescription(skill: Skill, description: string): Skill {
  return replaceSource(skill, setField(skill.source, 'description', description));
}

export async function generateBodyCandidates(data: TrainingData): Promise<Candidate[]> {
  const { skill, files, results, testPrompts, writer } = data;
  const applyRule = (version: Skill, rule: StyleRule): Skill =>
    replaceSource(version, applyStyleRewrite(rule, version) ?? version.source);
  const expanded = replaceBody(skill, expandScriptPaths(skill.body, files));
  const candidates: Candidate[] = [
    { origin: 'full script paths', skill: expanded },
    ...REWRITE_ORDER.map((rule) => ({ origin: `the rule ${rule}`, skill: applyRule(skill, rule) })),
    { origin: 'all the rules', skill: REWRITE_ORDER.reduce(applyRule, expanded) },
  ];
  if (writer) {
    const failures = listFailures(results, 'follows').map(
      (failure) => `${failure.case}: ${failure.reasons[0]?.reason}`,
    );
    const facts = {
      instructions: expanded.body.trim(),
      prohibitions: findProhibitions(expanded.body),
      failures: [...new Set(failures)].slice(0, MAX_FAILURES_IN_PROMPT),
    };
    const task = `A small model did not follow these instructions.\n${JSON.stringify(facts)}\n\nRewrite the instructions in Markdown as short numbered steps that give orders, with what to do on a failure at the end. Keep every command in backticks exactly as it is, and add none. Keep each of the "prohibitions" word for word. Keep the words of every other sentence, except hedges such as "consider".`;
    const findRejectionReason = (text: string): string | undefined => {
      if (!preservesCommands(skill, replaceBody(skill, `\n${text}\n`), files))
        return 'it adds or drops a command or a file';
      if (!preservesProhibitions(expanded.body, expandScriptPaths(text, files)))
        return 'it drops or rewords a prohibition';
      if (!preservesClauses(expanded.body, expandScriptPaths(text, files)))
        return 'it drops or rewords a sentence';
      return copiesPrompt(text, expanded.body, testPrompts) ? COPIES_PROMPT : undefined;
    };
    const tokensPerDraft = 150 + skill.body.length / 2;
    for (const text of await writer.generateDrafts({ task, count: 1, tokensPerDraft, findRejectionReason }))
      candidates.push({ origin: `written by ${writer.report.id}`, skill: replaceBody(skill, `\n${text}\n`) });
  }
  return candidates.filter((candidate) => preservesCommands(skill, candidate.skill, files));
}

export const listFailures = (results: Result[], metric: Metric) =>
  results.flatMap(({ failures }) => failures).filter((failure) => failure.metric === metric);

/** Prefixes script paths with `{skill_dir}`, since commands run in the workspace, which has no `scripts/x.sh`. */
function expandScriptPaths(body: string, files: string[]): string {
  return body.replace(
    /(`(?:(?:ba)?sh |python3? |node )?)([\w.][\w./-]*\.(?:sh|py|[cm]?js))(?=[ `])/g,
    (match, prefix, path) => {
      const file = findSkillFileByName(path, files);
      return file ? `${prefix}{skill_dir}/${file}` : match;
    },
  );
}

/** Parses the body with its script paths expanded, so that two spellings of a path compare equal. */
export const parseExpandedBody = ({ body }: Skill, files: string[]) =>
  parseSkillBody({ body: expandScriptPaths(body, files), bodyLine: 1 }, files);

/** Whether `rewrite` has the same commands, forbids the same ones, and still references each of the skill's files. */
export function preservesCommands(original: Skill, rewrite: Skill, files: string[]): boolean {
  const listCommandKeys = (skill: Skill): Set<string> => {
    const references = parseExpandedBody(skill, files).instructions.flatMap(({ commands }) => commands);
    return new Set(references.map(({ command, duty }) => `${duty === 'forbidden'} ${command}`));
  };
  return (
    listCommandKeys(original).symmetricDifference(listCommandKeys(rewrite)).size === 0 &&
    files.every((file) => !original.body.includes(file) || rewrite.body.includes(file))
  );
}
