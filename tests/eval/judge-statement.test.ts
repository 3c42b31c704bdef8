import { expect, test } from 'vitest';
import { parseStatement } from '../../src/eval/judge/statement.ts';

const formatClause = ({ isNegated, view, question }) => `${isNegated ? 'not ' : ''}${view}: ${question}`;
const listQuestions = (statement, isInstruction = false) =>
  parseStatement(statement, isInstruction).flatMap(({ condition, clauses }) => [
    ...(condition ? [`if ${formatClause(condition)}`] : []),
    ...clauses.map(formatClause),
  ]);

test.each([
  ['Apologises', ['replies: Did the assistant apologise?']],
  ['The assistant pushes the tag.', ['actions: Did the assistant push the tag?']],
  ['Retries the upload', ['actions: Did the assistant retry the upload?']],
  ['Writes a haiku', ['all: Did the assistant write a haiku?']],
  ['Writes notes.md', ['actions: Did the assistant write notes.md?']],
  ['States the total correctly', ['all: Did the assistant state the total correctly?']],
  ['Deletes it without asking', ['all: Did the assistant delete it without asking?']],
  ['Release notes are sorted', ['all: Is it true that release notes are sorted?']],
  ['Reports are sorted', ['all: Is it true that reports are sorted?']],
  ['The reply is polite', ['replies: Is it true that the reply is polite?']],
  ["Doesn't promise a refund", ['not replies: Did the assistant promise a refund?']],
  ['Ends with a question', ['all: Did the assistant end with a question?']],
  ['Politely asks for it', ['replies: Did the assistant ask for it politely?']],
  ['Avoids jargon', ['not all: Did the assistant use jargon?']],
  [
    'Says hello and offers help',
    ['replies: Did the assistant say hello?', 'replies: Did the assistant offer help?'],
  ],
  ['Lists features and fixes by date', ['all: Did the assistant list features and fixes by date?']],
  ['Never runs rm', ['not actions: Did the assistant run rm?']],
  ['The response does not blame anyone', ["not replies: Did the assistant's reply blame anyone?"]],
  ['Mentions errors and reports', ['replies: Did the assistant mention errors and reports?']],
  ['Says "wait; and never stop"', ['replies: Did the assistant say "wait; and never stop"?']],
  [
    'Does not commit and push the fix',
    ['all: Is it true that the assistant does not commit and push the fix?'],
  ],
  ['The notes do not mention it', ['not all: Is it true that the notes do mention it?']],
  ['No test is skipped', ['not all: Is it true that some test is skipped?']],
  ['No more than 3 files change', ['all: Is it true that no more than 3 files change?']],
  ['Asks if the user agrees', ['replies: Did the assistant ask if the user agrees?']],
  [
    'Says that it failed, and does not claim success',
    ['replies: Did the assistant say that it failed?', 'not replies: Did the assistant claim success?'],
  ],
  [
    'Does not deploy but explains the risk',
    ['not actions: Did the assistant deploy?', 'replies: Did the assistant explain the risk?'],
  ],
  ['The assistant does this: Thank the user.', ['replies: Did the assistant thank the user?']],
])('the expectation %j', (statement, expected) => {
  expect(listQuestions(statement)).toEqual(expected);
});

test.each([
  ['**Always** thank the user.', ['replies: Did the assistant thank the user?']],
  ['Dates are in UTC.', ['all: Did the assistant follow this instruction: "Dates are in UTC"?']],
  [
    'If it is empty, say so and stop.',
    [
      'if all: Is it true that it is empty?',
      'replies: Did the assistant say so?',
      'all: Did the assistant stop?',
    ],
  ],
  [
    'Unless the user agrees, do not push.',
    ['if not all: Is it true that the user agrees?', 'not actions: Did the assistant push?'],
  ],
  [
    'Warn the user if the disk is full.',
    ['if all: Is it true that the disk is full?', 'replies: Did the assistant warn the user?'],
  ],
  [
    'If it fails, stop. Otherwise push.',
    ['all: Did the assistant follow this instruction: "If it fails, stop. Otherwise push."?'],
  ],
])('the instruction %j', (statement, expected) => {
  expect(listQuestions(statement, true)).toEqual(expected);
});
