import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as getNodeText } from 'mdast-util-to-string';
import type { Skill } from '../../runtime/skills/skill.ts';

const QUOTATION =
  /"([^"\n]{1,200})"|[“「«]([^”」»\n]{1,200})[”」»]|(?<![\p{L}\d])['‘]((?:[^'’\n]|['’](?=\p{L})){1,200})['’](?![\p{L}\d])/gu;
const SENTENCE_END = /(?<!\be\.g|\bi\.e|\betc)[.!?](?=\s)|[。\n]/;
/** Words that introduce a user's request. */
const REQUEST_CUE =
  /\b(when(ever)?|trigger\w*|asks?|says?|requests?|prompts?|phrases?|mentions?|wants?|use (this )?for)\b|\buser:|เมื่อ|用户|触发|ユーザー/i;
const NEGATION = /\b(not|never|avoid|skip|unless|except|instead|anti|bad|wrong)\b|n['’]t\b|ไม่|不/i;
const REQUEST_HEADING =
  /when to (use|activate|invoke)|\btrigger|(example|sample) (requests|prompts|queries|usage)|usage examples/i;
const USER_LABEL = /^(user|request|prompt)( \w+)?:/i;
/** A placeholder, a command or a path. */
const NON_REQUEST = /[[\]{}<>`|=]|\.\.\.|…|^[-/.$]|\b[XYZ]\b/;
const segmenter = new Intl.Segmenter(undefined, { granularity: 'word' });

/** The requests that `skill` quotes as reasons to load it. Those in the body come first, since a model cannot see them. */
export function listQuotedRequests({ description, whenToUse, body }: Skill): string[] {
  const requests = [
    ...listBodyRequests(body),
    ...extractRequests(description.replace(/\s+/g, ' '), true),
    ...extractRequests(whenToUse.replace(/\s+/g, ' '), false),
  ];
  return [...new Map(requests.map((request) => [request.toLowerCase(), request])).values()];
}

function listBodyRequests(body: string): string[] {
  let heading = '';
  let introduction = '';
  return fromMarkdown(body).children.flatMap((node) => {
    if (node.type === 'heading') [heading, introduction] = [getNodeText(node), ''];
    if (node.type === 'paragraph') introduction = getNodeText(node);
    if (!['paragraph', 'list', 'blockquote'].includes(node.type) || NEGATION.test(heading)) return [];
    if (node.type === 'list' && NEGATION.test(introduction)) return [];
    const lines = (node.type === 'list' ? node.children : [node]).flatMap((child) =>
      getNodeText(child).split('\n'),
    );
    return lines.flatMap((line) => {
      if (REQUEST_HEADING.test(heading))
        return extractRequests(line, !/^\W*["“'‘「«]/.test(line) && !USER_LABEL.test(line)).slice(0, 1);
      // Elsewhere a user's line is often a reply in a dialogue.
      return /example/i.test(heading) && USER_LABEL.test(line)
        ? extractRequests(line, false).slice(0, 1)
        : [];
    });
  });
}

/** The quotations of at least two words that no negation precedes in their sentence. */
function extractRequests(text: string, needsCue: boolean): string[] {
  const maskedText = text.replace(QUOTATION, (match) => '_'.repeat(match.length));
  return [...text.matchAll(QUOTATION)].flatMap((match) => {
    const request = (match[1] ?? match[2] ?? match[3] ?? '').trim().replace(/[,;]$/, '');
    const prefix = maskedText.slice(0, match.index).split(SENTENCE_END).at(-1) ?? '';
    const wordCount = [...segmenter.segment(request)].filter(({ isWordLike }) => isWordLike).length;
    const isRequest = (!needsCue || REQUEST_CUE.test(prefix)) && !NEGATION.test(prefix);
    return isRequest && wordCount >= 2 && !/^[\w.-]+$/.test(request) && !NON_REQUEST.test(request)
      ? request
      : [];
  });
}
