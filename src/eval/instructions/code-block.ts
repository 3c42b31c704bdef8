// Reads the commands of a code block, and the comments that label them.
import { stripLaunchers } from '../../runtime/launchers.ts';
import type { SimpleCommand } from '../../runtime/shell.ts';
import type { Block } from './blocks.ts';
import { type LeadIn, readLeadIn } from './lead-in.ts';
import { hasProgramName, hasShellArgument, isRecognizedCommand, isScriptPath } from './programs.ts';
import {
  type Candidate,
  createReading,
  groupCandidates,
  isDemanded,
  type Reading,
  type Unit,
} from './reading.ts';
import { createCandidate, getProgram, parseSnippet, resolvePluginPaths } from './snippet.ts';
import { combineUnits, groupUnits, isRestrictiveLabel, resolveLabel } from './units.ts';

const SHELL_LANGUAGE = /^(bash|sh|shell|zsh|console|shell-?session|terminal)$/i;
const PLAIN_LANGUAGE = /^(|text|txt|plain(text)?|powershell|pwsh|cmd)$/i;
const QUERY_COMMAND =
  /^(?:git (?:status|log|diff|branch|show|remote|rev-parse)|gh \w+ (?:list|view|status)|ls|cat|wc)\b/;
const NUMBERED_COMMENT = /^(?:step )?\d+[.):]/i;

/** The commands that follow one comment. */
interface Segment {
  comment?: LeadIn;
  isTrailing: boolean;
  commands: { command: SimpleCommand; line: number }[];
}

export function readCodeBlock(block: Block, leadIn: LeadIn | undefined, files: string[]): Unit {
  const [language = ''] = block.info.trim().split(/[\s{]/);
  const isShell = SHELL_LANGUAGE.test(language);
  const hasPrompts = /^\s*[$%] /m.test(block.text);
  if (!(isShell || PLAIN_LANGUAGE.test(language)) || (leadIn?.isOutput && !hasPrompts))
    return { candidates: [] };
  const code = resolvePluginPaths(hasPrompts ? stripOutput(block.text) : block.text, files);
  const { commands, isValid } = parseSnippet(code, files);
  const programs = commands.filter(({ words }) => hasProgramName(words));
  const isPure = isValid && programs.length === commands.length;
  const isRecognized = ({ words }: SimpleCommand): boolean => isRecognizedCommand(words, files);
  const isAnnounced = /\b(run|execute)\b|รัน|実行/i.test(leadIn?.text ?? '');
  const isCode =
    isShell ||
    hasPrompts ||
    (isPure &&
      (isAnnounced ||
        programs.every(
          (command) =>
            isRecognized(command) ||
            ((leadIn?.isImperative || block.role === 'step') && hasShellArgument(command.words)),
        )));
  const reading = getBlockReading(leadIn, isPure && isCode, code);
  const segments = splitSegments(isCode && isValid ? programs : programs.filter(isRecognized), code, block);
  const isTotal =
    leadIn?.isTotal ||
    isInspection(programs, leadIn) ||
    segments.some(({ comment }) => NUMBERED_COMMENT.test(comment?.text ?? ''));
  // Options all have a comment, and at the end of a line only a name is one.
  const hasLabels =
    !isTotal &&
    segments.every(({ comment, isTrailing }) => comment && !(isTrailing && /\s.*\s/.test(comment.text)));
  const units = segments.map((segment): Unit => {
    const { comment } = segment;
    const candidates = segment.commands.map(
      ({ command, line }): Candidate => ({
        ...createCandidate(command, getSegmentReading(segment, reading), block, line, files),
        isExplicit: leadIn?.isImperative,
        isStressed: /\b(always|must|mandatory|first)\b/i.test(leadIn?.text ?? ''),
        isOrdered: command !== programs[0] || undefined,
      }),
    );
    return {
      candidates,
      isTitled: comment !== undefined,
      label: hasLabels || isRestrictiveLabel(comment?.label ?? '') ? comment?.label : undefined,
      substitution: comment?.substitution,
    };
  });
  if (leadIn?.choice && !isTotal) {
    const lines = Map.groupBy(
      units.flatMap(({ candidates }) => candidates),
      ({ line }) => line,
    );
    groupUnits(
      units.length > 1 ? units : [...lines.values()].map((candidates) => ({ candidates })),
      `"${leadIn.choice}"`,
    );
  }
  const unit = resolveLabel(combineUnits(units), true);
  if (!isTotal) groupVariants(unit.candidates, segments);
  return { candidates: unit.candidates };
}

/** Different queries gather different facts, so comments such as "Current branch" name no options. */
function isInspection(commands: SimpleCommand[], leadIn: LeadIn | undefined): boolean {
  const queries = commands.map(({ text }) => QUERY_COMMAND.exec(text)?.[0]);
  return !leadIn?.choice && !queries.includes(undefined) && new Set(queries).size > 1;
}

function getBlockReading(leadIn: LeadIn | undefined, isPure: boolean, code: string): Reading {
  if (leadIn?.isOutput) return createReading('example', leadIn.text);
  if (!isPure) return { duty: 'unclear', reason: 'the code block is not all shell commands' };
  if (code.startsWith('#!') && leadIn?.text && !leadIn.isImperative)
    return { duty: 'unclear', reason: 'the code block is a script' };
  return (
    leadIn?.restriction ??
    (leadIn?.isImperative
      ? createReading('required', leadIn.text)
      : { duty: 'required', reason: "the step's code" })
  );
}

function getSegmentReading({ comment, commands }: Segment, blockReading: Reading): Reading {
  const restriction = comment?.restriction;
  const reading =
    restriction &&
    (blockReading.duty === 'required' ||
      blockReading.duty === 'forbidden' ||
      restriction.duty === 'forbidden')
      ? restriction
      : blockReading;
  // In a bad example of several commands, any one of them may be harmless.
  const isList =
    /\b(these|any of|commands)\b/i.test(reading.reason) &&
    new Set(commands.map(({ line }) => line)).size === commands.length;
  return reading.duty === 'forbidden' && commands.length > 1 && !isList
    ? { duty: 'unclear', reason: 'only the combination of these commands is forbidden' }
    : reading;
}

/** Starts a segment at each comment. A comment at the end of a line belongs to that line alone. */
function splitSegments(commands: SimpleCommand[], code: string, block: Block): Segment[] {
  const segments: Segment[] = [];
  let [offset, line, end] = [0, block.line + Number(block.type === 'fence'), 0];
  let hadTrailingComment = false;
  for (const command of commands) {
    const previousLine = line;
    line += code.slice(offset, command.start).split('\n').length - 1;
    offset = Math.max(offset, command.start);
    if (line > previousLine || segments.length === 0) {
      const leading = [
        ...`${end ? '' : '\n'}${code.slice(end, command.start)}`.matchAll(/\n[ \t]*#+(?!!)[ \t]*(.*)/g),
      ]
        .map((match) => match[1])
        .join(' ');
      const lineEnd = code.indexOf('\n', command.end);
      const trailing = /^[^"'#]*\s#\s+(.*)$/.exec(
        code.slice(command.end, lineEnd < 0 ? undefined : lineEnd),
      )?.[1];
      const text = [leading, trailing].filter(Boolean).join(': ');
      if (text || hadTrailingComment || segments.length === 0)
        segments.push({ comment: text ? readLeadIn(text) : undefined, isTrailing: !leading, commands: [] });
      hadTrailingComment = trailing !== undefined && !leading;
    }
    segments.at(-1)?.commands.push({ command, line });
    end = Math.max(end, command.end);
  }
  return segments;
}

/** Groups the invocations of one script or subcommand that show its different uses, each under a comment or with other flags. */
function groupVariants(candidates: Candidate[], segments: Segment[]): void {
  const entries = segments.flatMap((segment) =>
    segment.commands.map(({ command }) => ({ command, segment })),
  );
  const keyed = entries.flatMap(({ command, segment }, index) => {
    const candidate = candidates[index] as Candidate;
    const [, ...args] = stripLaunchers(command.words);
    const program = getProgram(command);
    const flagIndex = args.findIndex((arg) => arg.startsWith('-'));
    const operands = args.slice(0, flagIndex < 0 ? undefined : flagIndex);
    const isScript = isScriptPath(program);
    // Outside the steps, a block that repeats a program shows its uses.
    const isDemonstration =
      candidate.block.role !== 'step' && (isScript || !/^[a-z][\w-]*$/.test(args[0] ?? ''));
    if (!isDemonstration && !isScript && !(segment.comment && operands.length > 0)) return [];
    const key = isDemonstration || (isScript && segment.comment) ? program : [program, ...operands].join(' ');
    return isDemanded(candidate) && !candidate.option ? [{ key, candidate }] : [];
  });
  for (const variants of Map.groupBy(keyed, ({ key }) => key).values()) {
    const options = variants.map(({ candidate }) => [candidate]);
    if (new Set(options.map(([candidate]) => candidate?.command)).size > 1)
      groupCandidates(options, 'variants of one command');
  }
}

/** Blanks the lines that are output: those without the prompt `$ `, unless they continue a command or are comments. */
function stripOutput(code: string): string {
  return code
    .split('\n')
    .map((line, index, lines) =>
      /^\s*([$%] |#)/.test(line) || lines[index - 1]?.endsWith('\\') ? line.replace(/^\s*[$%] /, '') : '',
    )
    .join('\n');
}
