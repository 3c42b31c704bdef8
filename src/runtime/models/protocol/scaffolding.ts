import type { Message } from '../model.ts';

// Prompt scaffolding for models that write tool calls as text. It is the same for every skill; `--plain` disables it.

/** Appended to each tool result. Without it, a small model answers the user after the first step. */
export const CONTINUATION_PROMPT =
  'Do the next step of the instructions. When no step is left, answer the user.';

const createUserTurn = (text: string): Message => ({ role: 'user', text });
const createAssistantTurn = (text: string): Message => ({ role: 'assistant', text, calls: [] });
const createToolTurns = (name: string, input: Record<string, string>, result: string): Message[] => [
  { role: 'assistant', text: '', calls: [{ id: name, name, input }] },
  { role: 'tool', results: [{ callId: name, name, text: result, isError: false }] },
];

/**
 * Few-shot examples: a fictional skill that is followed, and a question that needs no skill. `skillSection` goes
 * between them, so that editing a description keeps the cached prefix before it. A small model needs the examples as
 * turns: given as text in the system prompt, it loads the same skill repeatedly.
 */
export function createFewShotMessages(skillSection: string | undefined): Message[] {
  const [question, answer] = ['What is a fern?', createAssistantTurn('A plant.')];
  if (!skillSection) return [createUserTurn(question), answer];
  return [
    createUserTurn('Please water the ferns.'),
    ...createToolTurns(
      'Skill',
      { name: 'plant-care' },
      '1. Run `water ferns`.\n2. Tell the user the amount.',
    ),
    ...createToolTurns('Bash', { command: 'water ferns' }, '2 litres'),
    createAssistantTurn('It used 2 litres.'),
    createUserTurn(`${skillSection}\n\n${question}`),
    answer,
  ];
}

/**
 * Follows the other examples in a conversation that has loaded a skill. After the question's short answer, a small
 * model tends to skip a command, or to shorten its path. Before any skill is loaded, it would cause false positives.
 */
export const FOLLOW_EXAMPLE: Message[] = [
  createUserTurn('Make some tea.'),
  ...createToolTurns(
    'Skill',
    { name: 'tea' },
    '1. Run `/skills/tea/brew.sh`.\n2. Tell the user the cup count.',
  ),
  ...createToolTurns('Bash', { command: '/skills/tea/brew.sh' }, 'Brewed 3 cups.'),
  createAssistantTurn('I brewed 3 cups.'),
];

/** Appends its call to each skill entry in `system`. A small model copies the text after the matching description. */
export function addSkillCallHints(
  system: string,
  skills: string[],
  formatSkillCall: (skill: string) => string,
): string {
  const names = new Set(skills);
  return system.replace(/^- (.+?): (.*?)\.?$/gm, (line, name, text) =>
    names.has(name) ? `- ${text}. Call ${formatSkillCall(name)}` : line,
  );
}
