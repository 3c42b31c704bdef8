import type { GgufMetadata, LlamaModel, LlamaTextJSONValue } from 'node-llama-cpp';
import type { ModelRequest } from '../../model.ts';

/** The date that a prompt gives as today's, so that a seed gives the same reply on any day. */
export const PROMPT_DATE = new Date(2026, 0, 1, 12);

/** A string is always tokenized as text. Only a part from `toControlText` can contain control tokens. */
export type Prompt = LlamaTextJSONValue[];

export const toControlText = (value: string): LlamaTextJSONValue => ({ type: 'specialTokensText', value });

export interface ChatFormat {
  /** Ends where the reply starts. If `request` enables thinking and has no `thought` yet, ends where that starts. */
  renderPrompt(request: ModelRequest, thought?: string): Prompt;
  /** The text that ends a thought. */
  thoughtEnd?: string;
  /** Markup that follows the reply's text after a thought. */
  replyEnd?: string;
}

/** Everything that differs between embedded models. Loading, decoding and caching are shared. */
export interface ModelFamily {
  matchesMetadata(metadata: GgufMetadata): boolean;
  supportsThinking(metadata: GgufMetadata): boolean;
  /** The markers that start a native tool call. With none, only a prompted protocol can use tools. */
  callMarkers: string[];
  createFormat(model: LlamaModel): ChatFormat | Promise<ChatFormat>;
  conversion?: ConversionConfig;
}

/** How to convert a safetensors repository with Llama's tensor layout to GGUF. */
export interface ConversionConfig {
  /** The architecture's name in `config.json`, and in GGUF. */
  architecture: { source: string; gguf: string };
  /** `kind` summarizes the supported `tokenizer.json`. The other fields are values of `tokenizer.ggml.*`. */
  tokenizer: { kind: string; model: string; pre: string; addBosToken: boolean };
  /** Maps further float keys in GGUF, without the architecture prefix, to their keys in `config.json`. */
  floatKeys?: Record<string, string>;
}
