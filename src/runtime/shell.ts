import { type Command, forEachChild, parse, type SyntaxNode } from 'unbash';
import type { Span } from './text.ts';

/** A simple command. Its span includes its redirections and here-documents. */
export interface SimpleCommand extends Span {
  /** The assignments, program and arguments, unquoted. */
  words: string[];
  /** `words` as they are written. */
  text: string;
  /** The construct that decides whether it runs, such as `a loop`. */
  guard?: string;
  /** It is in a command substitution that is not the whole value of a variable. */
  isSubstituted?: boolean;
  /** The `start` of its pipeline, if that has several commands. */
  pipeline?: number;
  /** The file to which its standard output is redirected. */
  outputFile?: string;
}

export interface ShellScript {
  commands: SimpleCommand[];
  isValid: boolean;
}

type CommandContext = Pick<SimpleCommand, 'guard' | 'isSubstituted' | 'pipeline'>;

/** `<name>`, `[--as png|svg]`, `{{ name }}`, `{a|b}`, `(a|b)` and `--as png|svg`, which are not shell syntax. */
const NOTATION = new RegExp(
  [
    /(?<!<)<\p{L}(?:[^<>\n]{0,100}[^<>\s])?>/u,
    /(?<=\s)\[(?![\s[])(?:[^[\]\n]|\[[^[\]\n]{0,100}\]){1,200}\](?=\s|\.{3}|$)/u,
    /\{\{[^\n]{1,100}?\}\}|(?<=[\s=])[{(][\w.-]{1,40}(?:\|[\w.-]{1,40}){1,20}[})]/u,
    /(?<=--[\w-]{1,40}[ =])\w{1,40}(?:\|(?!(?:head|tail|grep|jq|sort|wc|tee|sed|awk|cut|xargs)\b)\w{1,40}){1,20}/u,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gu',
);
/** Notation is masked by shifting its metacharacters into a private use block, which preserves offsets. */
const MASK_OFFSET = 0xf000;
const GUARDS: Partial<Record<SyntaxNode['type'], string>> = {
  If: 'a branch',
  Case: 'a branch',
  For: 'a loop',
  ArithmeticFor: 'a loop',
  While: 'a loop',
  Select: 'a loop',
  Function: 'a function',
};
const TEST_COMMAND = /^(!|\[|\(\(|(test|which|type|hash|command -v|grep -\w*q\w*|cmp|diff)\s|.*\s--quiet\b)/;

const shiftCharacter = (character: string, offset: number): string =>
  String.fromCharCode(character.charCodeAt(0) + offset);
const maskNotation = (code: string): string =>
  code.replace(NOTATION, (text) =>
    text.replace(/[ <>|()&;]/g, (match) => shiftCharacter(match, MASK_OFFSET)),
  );
const unmaskNotation = (text: string): string =>
  text.replace(/[\uF020-\uF07F]/g, (match) => shiftCharacter(match, -MASK_OFFSET));

/** The simple commands of `code`, at any depth. `code` may contain placeholders and usage notation. */
export function parseShell(code: string): ShellScript {
  const source = maskNotation(code);
  const script = parse(source);
  const commands: SimpleCommand[] = [];

  function visitNode(node: SyntaxNode, context: CommandContext): void {
    if (node.type === 'AndOr') {
      let { guard } = context;
      for (const [index, child] of node.commands.entries()) {
        visitNode(child, { ...context, guard });
        if (node.operators[index] === '||') guard ??= 'the branch after `||`';
        else if (TEST_COMMAND.test(source.slice(child.pos, child.end))) guard ??= 'the branch after a test';
      }
      return;
    }
    const inner = { ...context, guard: context.guard ?? GUARDS[node.type] };
    if (node.type === 'Pipeline' && node.commands.length > 1) inner.pipeline = node.pos;
    if (node.type === 'Command' && node.name) {
      commands.push({ ...toSimpleCommand(node), ...context });
      Object.assign(inner, { isSubstituted: true, pipeline: undefined });
    }
    forEachChild(node, (child) => visitNode(child, inner));
  }

  visitNode(script, {});
  return { commands, isValid: !script.errors?.length };
}

/** The commands that `code` starts itself, without those in their arguments. */
export const parseSimpleCommands = (code: string): SimpleCommand[] =>
  parseShell(code).commands.filter(({ isSubstituted }) => !isSubstituted);

function toSimpleCommand({ pos, end, prefix, name, args, redirects }: Command): SimpleCommand {
  const parts = [...prefix.filter((part) => part.type === 'Assignment'), ...(name ? [name] : []), ...args];
  const outputs = redirects.flatMap((redirect) =>
    redirect.type === 'Redirect' && /^&?>[>|]?$/.test(redirect.operator) && !isStandardError(redirect)
      ? (redirect.target?.value ?? [])
      : [],
  );
  const outputFile = outputs.find((path) => !path.startsWith('/dev/'));
  return {
    words: parts.map((part) => unmaskNotation(part.type === 'Word' ? part.value : part.text)),
    text: unmaskNotation(parts.map(({ text }) => text).join(' ')),
    start: pos,
    end: Math.max(end, ...redirects.map((part) => (part.type === 'HereDoc' && part.closing?.end) || 0)),
    outputFile: outputFile && unmaskNotation(outputFile),
  };
}

const isStandardError = ({ descriptor }: Command['redirects'][number]): boolean =>
  descriptor?.type === 'FileDescriptor' && descriptor.value === 2;
