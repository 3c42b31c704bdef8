import type { ChatHistoryItem, ChatModelResponse, ChatWrapper, LlamaText } from 'node-llama-cpp';
import type { Message, ModelRequest } from '../../model.ts';
import { importEngine } from '../import-engine.ts';
import { type ChatFormat, type ModelFamily, PROMPT_DATE, type Prompt, toControlText } from './family.ts';

/** A switch for thinking, a channel for it, or a generation prompt that opens a thought. */
const THINKING_TEMPLATE =
  /enable_thinking|thinking_budget|<\|channel\|>|to=self|add_generation_prompt(?!.*add_generation_prompt).*<think>/s;

const formatDatePart = (options: Intl.DateTimeFormatOptions): string =>
  PROMPT_DATE.toLocaleDateString('en-US', options);
const DATE_DIRECTIVES = {
  '%Y': formatDatePart({ year: 'numeric' }),
  '%m': formatDatePart({ month: '2-digit' }),
  '%d': formatDatePart({ day: '2-digit' }),
  '%B': formatDatePart({ month: 'long' }),
  '%b': formatDatePart({ month: 'short' }),
  '%H': '12',
  '%M': '00',
};
/** Shadows the Jinja global, which cannot be passed as a parameter. */
const FIXED_DATE_MACRO = `{%- macro strftime_now(format) -%}{{ format${Object.entries(DATE_DIRECTIVES)
  .map(([directive, value]) => `.replace('${directive}', '${value}')`)
  .join('')} }}{%- endmacro -%}`;

/** Any model with a chat template, used without native tools. */
export const GENERIC_FAMILY: ModelFamily = {
  matchesMetadata: () => true,
  supportsThinking: ({ tokenizer }) => THINKING_TEMPLATE.test(tokenizer?.chat_template ?? ''),
  callMarkers: [],
  async createFormat(model) {
    const { resolveChatWrapper, JinjaTemplateChatWrapper } = await importEngine();
    const { metadata } = model.fileInfo;
    const dated = { todayDate: PROMPT_DATE };
    const wrappers = new Map<boolean, ChatWrapper>();

    function resolveWrapper(reasoning: boolean): ChatWrapper {
      const wrapper = resolveChatWrapper(model, {
        customWrapperSettings: {
          'llama3.1': dated,
          'llama3.2-lightweight': dated,
          harmony: dated,
          muse: dated,
          gemma4: { reasoning },
          seed: reasoning ? {} : { thinkingBudget: 0 },
        },
      });
      if (!(wrapper instanceof JinjaTemplateChatWrapper)) return wrapper;
      // Set only now, since these options would keep a specialized wrapper from matching the template.
      const template = FIXED_DATE_MACRO + wrapper.template;
      return new JinjaTemplateChatWrapper({ template, reasoning, tokenizer: model.tokenizer });
    }
    const getWrapper = (thinking: boolean) => wrappers.getOrInsertComputed(thinking, resolveWrapper);
    return createWrapperFormat(getWrapper, this.supportsThinking(metadata));
  },
};

/** A wrapper leaves the start of the reply (its channel, or an open or empty thought) to its caller. */
function createWrapperFormat(
  getWrapper: (thinking: boolean) => ChatWrapper,
  supportsThinking: boolean,
): ChatFormat {
  const segment = supportsThinking ? getWrapper(true).settings.segments?.thought : undefined;
  const [start, end] = [toMarkup(segment?.prefix), toMarkup(segment?.suffix)];

  function renderPrompt({ system, messages, sampling }: ModelRequest, thought?: string): Prompt {
    const isThinking = !!sampling?.thinking;
    const isOpen = isThinking && thought === undefined;
    const renderState = (response: ChatModelResponse['response']) =>
      getWrapper(isThinking).generateContextState({
        chatHistory: [
          { type: 'system', text: system },
          ...messages.flatMap(toHistoryItems),
          { type: 'model', response },
        ],
      });
    const { contextText, noPrefixTrigger } = renderState([]);
    if (noPrefixTrigger?.type === 'response' && !isOpen) {
      const { contextText: history } = renderState(
        thought ? [{ type: 'segment', segmentType: 'thought', text: thought, ended: true }] : [],
      );
      return [...toPrompt(history), ...toPrompt(noPrefixTrigger.inject)];
    }
    if (!end) return toPrompt(contextText);
    const opened = openThought(toPrompt(contextText), start, end);
    return isOpen ? opened : [...opened, thought ?? '', toControlText(end.replace(/<\/think>$/, '$&\n\n'))];
  }
  return { renderPrompt, thoughtEnd: end.trim() || undefined };
}

/** Makes `prompt` end in an open thought, whether its template ended it with no thought, an open one or an empty one. */
function openThought(prompt: Prompt, start: string, end: string): Prompt {
  const last = prompt.at(-1);
  if (typeof last !== 'object' || last.type !== 'specialTokensText') return [...prompt, toControlText(start)];
  const [startPattern, endPattern] = [start, end].map((marker) => RegExp.escape(marker.trim()));
  const thoughtPattern = start ? `${startPattern}\\s*(${endPattern}\\s*)?$` : `${endPattern}\\s*$`;
  return prompt.with(-1, toControlText(last.value.replace(new RegExp(thoughtPattern), '') + start));
}

const toPrompt = (text: LlamaText | undefined): Prompt => [text?.toJSON() ?? []].flat();

/** Empty for a thought that the template itself opens. */
function toMarkup(marker: string | LlamaText | { type: 'openedOnStart' } | undefined): string {
  return typeof marker === 'object' && 'type' in marker ? '' : (marker?.toString() ?? '');
}

function toHistoryItems(message: Message): ChatHistoryItem[] {
  if (message.role === 'user') return [{ type: 'user', text: message.text }];
  return message.role === 'assistant' ? [{ type: 'model', response: [message.text] }] : [];
}
