import type { Model, ModelRequest, ReplyToken } from '../model.ts';
import { listSkillEnumValues } from './calls.ts';
import { createCallSchema, formatCall, REPLY_TOOL, wrapWithPromptedTools } from './prompted.ts';

interface ProbabilityOptions {
  plain: boolean;
  /** False for a system prompt that will not be used again, so that its KV state is not written to disk. */
  cachesPrefix: boolean;
}

/** More than the tokens of a call with a skill name of 64 characters. */
const MAX_CALL_TOKENS = 96;

/**
 * The probability, at temperature 1, that the reply to `request` under the `json` protocol loads `skillName`.
 * Undefined unless `model` runs on the embedded engine or in an Ollama that returns logprobs.
 */
export async function requestSkillProbability(
  model: Model,
  request: Pick<ModelRequest, 'system' | 'messages' | 'tools' | 'signal'>,
  skillName: string,
  { plain, cachesPrefix }: ProbabilityOptions,
): Promise<number | undefined> {
  const forcedReply = formatCall('Skill', { name: skillName });
  const parameters = { type: 'object', properties: { name: { const: skillName } }, required: ['name'] };
  const complete: Model['complete'] = (prompted) =>
    model.complete({
      ...prompted,
      forcedReply,
      schema: createCallSchema([{ name: 'Skill', description: '', parameters }]),
      sampling: { temperature: 0, maxTokens: MAX_CALL_TOKENS, thinking: false },
      prefixMessageCount: cachesPrefix ? prompted.prefixMessageCount : undefined,
    });
  const { tokens } = await wrapWithPromptedTools({ ...model, complete }, 'json', plain).complete(request);
  const allowedReplies = [
    ...[...request.tools, REPLY_TOOL].flatMap(({ name }) => (name === 'Skill' ? [] : formatCall(name, {}))),
    ...listSkillEnumValues(request.tools).map((name) => formatCall('Skill', { name })),
  ];
  return tokens && computeReplyProbability(tokens, forcedReply, allowedReplies);
}

/**
 * The probability of `reply` under decoding that is constrained to `allowedReplies`: the product, over `tokens`, of
 * the mass that continues `reply` divided by the mass that continues any allowed reply. Whitespace is ignored.
 * Undefined if `tokens` do not spell `reply`.
 */
export function computeReplyProbability(
  tokens: ReplyToken[],
  reply: string,
  allowedReplies: string[],
): number | undefined {
  // Ollama reports an incomplete UTF-8 sequence as U+FFFD, so only printable ASCII is compared.
  const normalizeText = (text: string): string => text.replace(/[^!-~]/g, '');
  const [expected, allowed] = [normalizeText(reply), allowedReplies.map(normalizeText)];
  let prefix = '';
  let replyProbability = 1;
  for (const token of tokens.filter(({ text }) => normalizeText(text))) {
    const alternatives = [token, ...token.alternatives.filter(({ text }) => text !== token.text)];
    const sumProbabilities = (replies: string[]): number =>
      alternatives.reduce((sum, { text, probability }) => {
        const extended = prefix + normalizeText(text);
        const isMatch = extended !== prefix && replies.some((other) => other.startsWith(extended));
        return isMatch ? sum + probability : sum;
      }, Number.MIN_VALUE);
    replyProbability *= sumProbabilities([expected]) / sumProbabilities([expected, ...allowed]);
    prefix += normalizeText(token.text);
  }
  return prefix === expected ? replyProbability : undefined;
}
