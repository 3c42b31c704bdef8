// Reads the items of a list and the rows of a table as a sequence, or as options.
import type { Block } from './blocks.ts';
import { findCondition, isImperative, NEGATION } from './grammar.ts';
import type { LeadIn } from './lead-in.ts';
import { readParagraph } from './paragraph.ts';
import {
  type Candidate,
  createReading,
  isDemanded,
  quoteWords,
  restrictCandidates,
  type Unit,
} from './reading.ts';
import { splitSentences } from './sentences.ts';
import { combineUnits, groupUnits, hasCandidates, resolveLabel } from './units.ts';

/** `items` has the reading of each item of `list`. */
export function readList(list: Block, items: Unit[], leadIn: LeadIn | undefined): Unit {
  const isOrdered = list.type === 'ordered_list';
  const isChoice =
    leadIn?.choice &&
    !leadIn.isTotal &&
    /[:：]$/.test(leadIn.text) &&
    (!isOrdered || /one of|either|pick|choose|option/i.test(leadIn.choice));
  if (isChoice) groupUnits(items, quoteWords(leadIn.choice ?? ''));
  if (isOrdered && !isChoice) return combineSteps(items, list.parent !== undefined);
  // An unindented code block splits a list, so the item's label is for its siblings outside.
  if (items.length === 1 && items[0]?.label) return items[0];
  const withCommands = items.filter(hasCandidates);
  const [lone] = withCommands;
  if (withCommands.length === 1 && items.length > 1 && lone && (isChoice || lone.label) && !leadIn?.isTotal)
    restrictCandidates(lone.candidates.filter(isDemanded), {
      duty: 'unclear',
      reason: 'the other items of its list name no command',
    });
  const unit = resolveLabel(
    combineUnits(leadIn?.isTotal || isChoice ? items.map(({ label, ...item }) => item) : items),
  );
  const hasEmptyOption = list.children.some(
    ({ children: [first] }, index) =>
      !items[index]?.candidates.length && /^[^:\n]{1,40}:\s*\S/.test(first?.prose ?? ''),
  );
  if (hasEmptyOption)
    restrictCandidates(
      unit.candidates.filter(({ option }) => option),
      { duty: 'conditional', reason: 'one option of its list has no command' },
    );
  // Items such as "`a`: shows the log" are a reference, unless an imperative introduces them.
  const bare = unit.candidates.filter(({ duty, isBare }) => duty === 'required' && isBare);
  if (leadIn && !leadIn.isImperative && !NEGATION.test(leadIn.text) && !leadIn.isTotal && !leadIn.restriction)
    restrictCandidates(bare, { duty: 'unclear', reason: 'no imperative introduces its list' });
  for (const candidate of unit.candidates) candidate.isExplicit ||= leadIn?.isImperative;
  return unit;
}

/** The items of a numbered list follow each other, whatever their labels. */
function combineSteps(items: Unit[], isNested: boolean): Unit {
  const isOption = ({ label = '' }: Unit): boolean => /^(?:on|for|with|using|option)\b/i.test(label);
  const steps = items.map((item) => ({
    ...(isOption(item) ? item : resolveLabel(item, true)),
    override: undefined,
    substitution: /or|else|altern|otherwise|fall/i.test(item.substitution ?? '')
      ? item.substitution
      : undefined,
  }));
  if (isNested)
    for (const {
      candidates: [first],
    } of steps)
      if (first) first.isOrdered = true;
  return resolveLabel(combineUnits(steps));
}

/** Each row is an option, named by its other cells. */
export function readTable(table: Block, leadIn: LeadIn | undefined, files: string[]): Unit {
  const [header, ...rows] = table.children.flatMap(({ children }) => children);
  const units = rows.map((row): Unit => {
    const sentences = splitSentences(row);
    const candidates = sentences
      .flatMap(({ spans }) => spans)
      .flatMap(
        (span): Candidate[] =>
          readParagraph(row, [{ text: '\uE000', spans: [{ ...span, offset: 0 }] }], files).candidates,
      );
    const text = sentences.map((sentence) => sentence.text).join(' ');
    const condition = findCondition(text);
    if (condition) restrictCandidates(candidates, createReading('conditional', condition));
    if (candidates.length > 1)
      groupUnits(
        candidates.map((candidate) => ({ candidates: [candidate] })),
        'one row of a table',
      );
    return { candidates };
  });
  const candidates = units.flatMap((unit) => unit.candidates);
  const headerText = header?.text ?? '';
  const isReference =
    /\b(?:errors?|problems?|symptoms?|issues?|fix|solution|don't|never|avoid|bad|wrong|instead|examples?|flags?)\b/i.test(
      headerText,
    );
  if (
    isReference ||
    !(leadIn?.isImperative || leadIn?.choice) ||
    (!isImperative(leadIn.text) && !leadIn.choice)
  )
    restrictCandidates(candidates, { duty: 'example', reason: 'it is in a reference table' });
  else if (units.filter(hasCandidates).length < rows.length)
    restrictCandidates(candidates, { duty: 'conditional', reason: 'one row of a table' });
  else if (!leadIn.isTotal) groupUnits(units, 'one row of a table');
  return { candidates };
}
