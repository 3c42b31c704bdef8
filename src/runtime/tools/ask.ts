import * as z from 'zod';
import type { ToolResult } from '../models/model.ts';
import { defineTool } from './define-tool.ts';

export const ASK_TOOL = 'AskUserQuestion';
const ANSWER_PREFIX = 'User has answered your question';

// The model is offered Claude Code's required fields. A call needs only those that display the question.
const optionSchema = z
  .object({ label: z.string(), description: z.string().optional() })
  .meta({ required: ['label', 'description'] });
const questionSchema = z
  .object({
    question: z.string(),
    header: z.string().optional().describe('A label of at most 12 characters'),
    options: z.array(optionSchema).optional().meta({ minItems: 2, maxItems: 4 }),
    multiSelect: z.boolean().optional(),
  })
  .meta({ required: ['question', 'header', 'options', 'multiSelect'] });
const inputSchema = z.object({ questions: z.array(questionSchema).min(1).max(4) });

export const askTool = defineTool({
  name: ASK_TOOL,
  description: 'Ask the user multiple-choice questions, and wait for the answer.',
  input: inputSchema,
  async run(input, { askUser }) {
    const question = formatQuestions(input);
    const answer = await askUser?.(question);
    if (answer === undefined) return { text: 'The user will answer in a message.', finalReply: question };
    return { text: `${ANSWER_PREFIX}s: ${answer}` };
  },
});

export type Question = z.infer<typeof questionSchema>;

/** The questions in a call's `input`. Empty if it is invalid. */
export function parseQuestions(input: unknown): Question[] {
  return inputSchema.safeParse(input).data?.questions ?? [];
}

/** The questions in a call's `input` and their numbered options, as a user reads them. */
export function formatQuestions(input: unknown): string {
  return parseQuestions(input)
    .map(({ question, options = [] }) => {
      const lines = options.map(
        ({ label, description }, index) => `${index + 1}. ${label}${description ? `: ${description}` : ''}`,
      );
      return [question, ...lines].join('\n');
    })
    .join('\n\n');
}

/** Whether `result` is the user's answer to a question, which starts a new turn. */
export function isUserAnswer({ name, text }: ToolResult): boolean {
  return name === ASK_TOOL && text.startsWith(ANSWER_PREFIX);
}
