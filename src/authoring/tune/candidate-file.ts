import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { SkillPart } from '../../eval/store/tunings.ts';
import { getErrorMessage, InputError } from '../../runtime/errors.ts';
import { parseSkill } from '../../runtime/skills/skill.ts';
import { readText } from '../../runtime/text-file.ts';
import {
  type Candidate,
  COPIES_PROMPT,
  preservesCommands,
  replaceBody,
  replaceDescription,
  type TrainingData,
} from './candidates.ts';
import { findDescriptionError } from './descriptions.ts';
import { copiesPrompt } from './prompts.ts';

/** A file from `--candidate`: a SKILL.md, or without frontmatter a description. */
export interface CandidateFile {
  path: string;
  text: string;
}

export interface UserCandidate extends Candidate {
  part: SkillPart;
}

export function readCandidateFile(path: string, cwd: string): CandidateFile {
  try {
    return { path, text: readText(resolve(cwd, path)) };
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError('bad-candidate', `Cannot read the candidate ${path}: ${getErrorMessage(error)}`);
  }
}

/** One candidate for each part in which the file differs from `original`. Throws if one cannot be measured fairly. */
export function parseCandidateFile(
  { path, text }: CandidateFile,
  data: Pick<TrainingData, 'original' | 'files' | 'testPrompts' | 'trainingCases'>,
): UserCandidate[] {
  const { original, files, testPrompts, trainingCases } = data;
  const createError = (reason: string, line = 1, hint?: string): InputError =>
    new InputError('bad-candidate', `${path}:${line}: This candidate is invalid: ${reason}.`, hint);
  const { skill: parsed, diagnostics } = parseSkill(text, {
    file: path,
    dir: original.dir,
    scope: original.scope,
  });
  const hasFrontmatter = parsed.bodyLine > 1;
  const syntaxError = diagnostics.find(({ rule }) => rule === 'unclosed-frontmatter');
  if (syntaxError) throw createError(syntaxError.message.replace(/\.$/, ''), syntaxError.line);
  const compareHint = 'To measure any other edit, make it and run `skillgauge eval --against HEAD`.';
  for (const key of hasFrontmatter ? [...parsed.fields.keys(), ...original.fields.keys()] : []) {
    const field = parsed.fields.get(key);
    if (!/^description$/i.test(key) && !isDeepStrictEqual(field?.value, original.fields.get(key)?.value))
      throw createError(
        `it changes \`${key}\`, and only the description and body are tuned`,
        field?.line,
        compareHint,
      );
  }

  const candidates: UserCandidate[] = [];
  const hasCases = (kind: string): boolean => trainingCases.some((testCase) => testCase.kind === kind);
  const joinWords = (words: string): string => words.replace(/\s+/g, ' ').trim();
  const description = joinWords(hasFrontmatter ? parsed.description : text);
  if (description !== joinWords(original.description)) {
    const reason =
      (!description && 'its description is empty') ||
      (!hasCases('trigger') && 'it changes the description, and no trigger case is in the training half') ||
      findDescriptionError(description, original, testPrompts);
    if (reason) throw createError(reason, parsed.fields.get('description')?.line);
    candidates.push({ part: 'description', origin: path, skill: replaceDescription(original, description) });
  }
  if (hasFrontmatter && parsed.body.trim() !== original.body.trim()) {
    const skill = replaceBody(original, parsed.body);
    const reason =
      (!hasCases('follow') && 'it changes the body, and no follow case is in the training half') ||
      (!preservesCommands(original, skill, files) && 'it adds or drops a command or a file') ||
      (copiesPrompt(skill.body, original.body, testPrompts) && COPIES_PROMPT);
    if (reason) throw createError(reason, parsed.bodyLine, compareHint);
    candidates.push({ part: 'body', origin: path, skill });
  }
  if (candidates.length === 0) throw createError(`it does not differ from ${original.file}`);
  return candidates.map((candidate) => ({ ...candidate, isFromUser: true }));
}
