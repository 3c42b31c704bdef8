import { isRecord } from '../../../record.ts';
import type { ModelRequest, ToolSpec } from '../../model.ts';
import { type ModelFamily, PROMPT_DATE, type Prompt, toControlText } from './family.ts';
import { formatCalls, listTurns, pickToolFields, renderChatMlTurn } from './turns.ts';

const EMPTY_THOUGHT = '<think>\n\n</think>\n';
const DEFAULT_SYSTEM = 'You are a helpful AI assistant named SmolLM, trained by Hugging Face.';

/** Unlike the publisher's template, it does not interpret or remove `/think` in `system`, where it may be a path. */
function renderPrompt({ system, messages, tools, sampling }: ModelRequest, thought?: string): Prompt {
  const date = PROMPT_DATE.toLocaleDateString('en-GB', { day: '2-digit', month: 'long', year: 'numeric' });
  const mode = sampling?.thinking ? '/think' : '/no_think';
  const replyPrefix = sampling?.thinking ? '' : EMPTY_THOUGHT;
  const thoughtText = thought === undefined ? '<think>' : `<think>${thought}</think>\n`;
  return [
    toControlText('<|im_start|>'),
    `system\n## Metadata\n\nKnowledge Cutoff Date: June 2025\nToday Date: ${date}\nReasoning Mode: ${mode}\n\n`,
    `## Custom Instructions\n\n${system.trimEnd() || DEFAULT_SYSTEM}\n\n`,
    // The publisher's template ends the system message only if there are tools.
    ...(tools.length > 0 ? [formatTools(tools), toControlText('<|im_end|>\n')] : []),
    ...listTurns(messages).flatMap(({ role, text, calls }) => {
      if (role !== 'assistant') return renderChatMlTurn('user', text);
      const parts = [text, ...formatCalls(calls).map((call) => `<tool_call>\n${call}\n</tool_call>`)];
      return renderChatMlTurn(role, replyPrefix + parts.join('\n').replace(/^\n+/, ''));
    }),
    toControlText('<|im_start|>'),
    `assistant\n${replyPrefix || thoughtText}`,
  ];
}

const formatTools = (tools: ToolSpec[]): string => `### Tools

You may call one or more functions to assist with the user query.
You are provided with function signatures within <tools></tools> XML tags:

<tools>
${tools.map((tool) => formatPythonValue(pickToolFields(tool))).join('\n')}
</tools>

For each function call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>

`;

/** Python's `repr` of a JSON value, which is how the publisher's template prints a tool. */
function formatPythonValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(formatPythonValue).join(', ')}]`;
  if (isRecord(value)) {
    const entries = Object.entries(value).filter(([, member]) => member !== undefined);
    return `{${entries.map((entry) => entry.map(formatPythonValue).join(': ')).join(', ')}}`;
  }
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value !== 'string') return String(value ?? 'None');
  const json = JSON.stringify(value);
  if (value.includes("'") && !value.includes('"')) return json;
  return `'${json.slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
}

export const SMOLLM3_FAMILY: ModelFamily = {
  matchesMetadata: ({ general, tokenizer }) =>
    general.architecture === 'smollm3' && !!tokenizer?.chat_template?.includes('Reasoning Mode: '),
  supportsThinking: () => true,
  callMarkers: ['<tool_call>'],
  createFormat: () => ({ renderPrompt, thoughtEnd: '</think>' }),
  conversion: {
    architecture: { source: 'SmolLM3ForCausalLM', gguf: 'smollm3' },
    // `smaug-bpe` has the same pattern, but lacks the tokenizer's `ignore_merges`.
    tokenizer: { kind: 'BPE with Split+ByteLevel', model: 'gpt2', pre: 'llama-bpe', addBosToken: false },
  },
};
