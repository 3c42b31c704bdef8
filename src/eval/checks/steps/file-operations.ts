import { posix } from 'node:path';
import type { ExecutedCommand } from '../executed.ts';
import type { CommandPattern } from './pattern.ts';
import { isWildcard } from './placeholders.ts';

/** By tool, the programs whose work it does. */
const TOOL_PROGRAMS: Record<string, RegExp> = {
  Read: /^(cat|head|tail|less|more|bat|nl)$/,
  Grep: /^(e?grep|rg|ag)$/,
  Glob: /^(find|fd|ls)$/,
  Ls: /^(ls|tree|find)$/,
  Write: /^(touch|mkdir)$/,
};
const WRITING_PROGRAM = /^(cat|echo|printf|tee)$/;

/** Whether all that `pattern` does is write text to a file. */
export const isFileWrite = ({ name, reference }: CommandPattern): boolean =>
  name === 'tee' || (WRITING_PROGRAM.test(name) && reference.outputFile !== undefined);

/** As `compareCommand`, if `executed` is a call of a file tool or `pattern` is a file write. */
export function compareFileOperation(
  pattern: CommandPattern,
  executed: Pick<ExecutedCommand, 'argv' | 'cwd' | 'source' | 'tool'>,
): { difference?: string } | undefined {
  const { tool, cwd, source, argv } = executed;
  const [program = '', path = '.', searchPattern] = argv;
  const isPath = (text: string): boolean => pattern.isSameValue(text, path, cwd);
  if (isFileWrite(pattern)) {
    const target = (pattern.name === 'tee' ? pattern.values[0]?.text : pattern.reference.outputFile) ?? '*';
    const isAnyFile = pattern.reference.hasSampleValues || isWildcard(target);
    if (tool) {
      if (tool !== 'Write' && tool !== 'Edit') return undefined;
      return isAnyFile || isPath(target) ? {} : { difference: `without \`${target}\`` };
    }
    // The trace has no redirections, so the target is looked for in the command line.
    if (!WRITING_PROGRAM.test(program) || !/>|\btee\b/.test(source)) return undefined;
    return isAnyFile || source.includes(posix.basename(target))
      ? {}
      : { difference: `without \`${target}\`` };
  }
  if (tool === 'Edit' && pattern.name === 'sed' && pattern.flags.has('-i'))
    return { difference: 'instead of `sed`' };
  if (!TOOL_PROGRAMS[tool ?? '']?.test(pattern.name)) return undefined;
  if (pattern.name === 'find' && ['-exec', '-delete'].some((flag) => pattern.flags.has(flag)))
    return undefined;
  const operands = pattern.literals
    .filter(({ text, flag }) => !/^[+-]?\d+$/.test(text) && flag !== '-type')
    .map(({ text }) => text);
  if (pattern.name === 'mkdir') {
    const directories = listAncestors(posix.resolve(cwd, path));
    const isCreated = (text: string): boolean =>
      directories.some((other) => pattern.isSameValue(text, other, cwd));
    return (operands.length > 0 ? operands.some(isCreated) : directories.length > 1) ? {} : undefined;
  }
  // A search pattern that is a wildcard is not among `operands`.
  if (tool === 'Grep' && pattern.literals[0] !== pattern.values[0]) return {};
  const isMatch = (text: string): boolean =>
    tool === 'Grep' ? text === searchPattern : isPath(text) || searchPattern?.includes(text) === true;
  return operands.length === 0 || operands.some(isMatch) ? {} : { difference: `without \`${operands[0]}\`` };
}

/** The directories above the absolute `path`, without the root. */
function listAncestors(path: string): string[] {
  return [...path.matchAll(/(?<=.)\//g)].map(({ index }) => path.slice(0, index));
}
