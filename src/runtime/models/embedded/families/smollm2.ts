import type { ModelRequest, ToolSpec } from '../../model.ts';
import { type ModelFamily, type Prompt, toControlText } from './family.ts';
import { formatCalls, formatJson, listTurns, pickToolFields, renderChatMlTurn } from './turns.ts';

/** From the model card of the 1.7B model, since its template has no tools. */
const formatTools = (
  tools: ToolSpec[],
): string => `You are an expert in composing functions. You are given a question and a set of possible functions.\x20
Based on the question, you will need to make one or more function/tool calls to achieve the purpose.\x20
If none of the functions can be used, point it out and refuse to answer.\x20
If the given question lacks the parameters required by the function, also point it out.

You have access to the following tools:
<tools>${formatJson(tools.map((tool) => ({ type: 'function', function: pickToolFields(tool) })))}</tools>

The output MUST strictly adhere to the following format, and NO other text MUST be included.
The example format is as follows. Please make sure the parameter type is correct. If no function call is needed, please make the tool calls an empty list '[]'.
<tool_call>[
{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}},
... (more tool calls as required)
]</tool_call>`;

function renderPrompt({ system, messages, tools }: ModelRequest): Prompt {
  return [
    ...renderChatMlTurn('system', tools.length > 0 ? `${system}\n\n${formatTools(tools)}` : system),
    ...listTurns(messages).flatMap(({ role, text, calls }) =>
      renderChatMlTurn(
        role === 'tool' ? 'user' : role,
        calls.length > 0 ? `${text}<tool_call>[${formatCalls(calls).join(', ')}]</tool_call>` : text,
      ),
    ),
    toControlText('<|im_start|>'),
    'assistant\n',
  ];
}

export const SMOLLM2_FAMILY: ModelFamily = {
  matchesMetadata: ({ general, tokenizer }) =>
    general.architecture === 'llama' &&
    !!tokenizer?.chat_template?.includes('named SmolLM, trained by Hugging Face<|im_end|>'),
  supportsThinking: () => false,
  callMarkers: ['<tool_call>'],
  createFormat: () => ({ renderPrompt }),
  conversion: {
    architecture: { source: 'LlamaForCausalLM', gguf: 'llama' },
    // Any other `pre` splits " --" into two tokens, and the model then writes "git status  --short".
    tokenizer: { kind: 'BPE with Digits+ByteLevel', model: 'gpt2', pre: 'smollm', addBosToken: false },
  },
};
