import type { ModelRequest } from '../../model.ts';
import { type ModelFamily, type Prompt, toControlText } from './family.ts';
import { formatCalls, listTurns, pickToolFields } from './turns.ts';

// The publisher's template adds these two only to its default system message, so any other must include them.
const TOOL_INSTRUCTIONS =
  "You are a helpful assistant with access to the following tools. When a tool is required to answer the user's query, respond only with <|tool_call|> followed by a JSON list of tools used. If a tool does not exist in the provided list of tools, notify the user that you do not have the ability to fulfill the request.";
const THINKING_INSTRUCTIONS =
  'Respond to every user query in a comprehensive and detailed way. You can write down your thoughts and reasoning process before responding. In the thought process, engage in a comprehensive cycle of analysis, summarization, exploration, reassessment, reflection, backtracing, and iteration to develop well-considered thinking process. In the response section, based on various attempts, explorations, and reflections from the thoughts section, systematically present the final solution that you deem correct. The response should summarize the thought process. Write your thoughts between <think></think> and write your response between <response></response> for each user query.';
const CALL_TOKEN = '<|tool_call|>';

const renderHeader = (role: string): Prompt => [toControlText(`<|start_of_role|>${role}<|end_of_role|>`)];
const renderTurn = (role: string, content: Prompt): Prompt => [
  ...renderHeader(role),
  ...content,
  toControlText('<|end_of_text|>\n'),
];

function renderPrompt({ system, messages, tools, sampling }: ModelRequest, thought?: string): Prompt {
  const systemContent: Prompt = [system];
  if (tools.length > 0) systemContent.push('\n\n', ...splitAtCallToken(TOOL_INSTRUCTIONS));
  if (sampling?.thinking) systemContent.push(`\n\n${THINKING_INSTRUCTIONS}`);
  const thoughtText = thought === undefined ? '<think>' : `<think>${thought}</think><response>`;
  return [
    ...renderTurn('system', systemContent),
    ...(tools.length > 0
      ? renderTurn('available_tools', [JSON.stringify(tools.map(pickToolFields), null, 4)])
      : []),
    ...listTurns(messages).flatMap(({ role, text, calls }) =>
      renderTurn(
        role,
        calls.length > 0 ? [text, toControlText(CALL_TOKEN), `[${formatCalls(calls).join(', ')}]`] : [text],
      ),
    ),
    ...renderHeader('assistant'),
    sampling?.thinking ? thoughtText : '',
  ];
}

const splitAtCallToken = (text: string): Prompt =>
  text.split(CALL_TOKEN).flatMap((part, index) => (index > 0 ? [toControlText(CALL_TOKEN), part] : [part]));

/** Granite 3.3. Other releases have the same architecture and other templates. */
export const GRANITE_FAMILY: ModelFamily = {
  matchesMetadata: ({ tokenizer }) =>
    /<\|start_of_role\|>available_tools.*<\|start_of_role\|>document \{/s.test(
      tokenizer?.chat_template ?? '',
    ),
  supportsThinking: () => true,
  // The model also writes the marker as ordinary text, without the bars.
  callMarkers: [CALL_TOKEN, '<tool_call>'],
  createFormat: () => ({ renderPrompt, thoughtEnd: '</think>', replyEnd: '</response>' }),
  conversion: {
    architecture: { source: 'GraniteForCausalLM', gguf: 'granite' },
    tokenizer: { kind: 'BPE with ByteLevel', model: 'gpt2', pre: 'gpt-2', addBosToken: false },
    floatKeys: {
      'attention.scale': 'attention_multiplier',
      embedding_scale: 'embedding_multiplier',
      residual_scale: 'residual_multiplier',
      logit_scale: 'logits_scaling',
    },
  },
};
