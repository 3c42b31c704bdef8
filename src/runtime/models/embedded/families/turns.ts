import type { Message, ToolCall, ToolSpec } from '../../model.ts';
import { type Prompt, toControlText } from './family.ts';

interface Turn {
  role: Message['role'];
  text: string;
  calls: ToolCall[];
}

/** One turn for each message, and for each result of a tool message. */
export const listTurns = (messages: Message[]): Turn[] =>
  messages.flatMap((message): Turn[] =>
    message.role === 'tool'
      ? message.results.map(({ text }) => ({ role: 'tool', text, calls: [] }))
      : [{ calls: [], ...message }],
  );

export const renderChatMlTurn = (role: string, text: string): Prompt => [
  toControlText('<|im_start|>'),
  `${role}\n${text}`,
  toControlText('<|im_end|>'),
  '\n',
];

export const pickToolFields = ({ name, description, parameters }: ToolSpec): ToolSpec => ({
  name,
  description,
  parameters,
});

/** One line with a space after each separator, as Python's `json.dumps` wrote the models' training data. */
export const formatJson = (value: unknown): string =>
  JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_, comma) => comma && ', ');

export const formatCalls = (calls: ToolCall[]): string[] =>
  calls.map(({ name, input }) => formatJson({ name, arguments: input }));
