import { posix } from 'node:path';
import { quote } from 'shell-quote';
import type { CommandReference, Instruction } from '../../eval/instructions/instruction.ts';
import { findSkillFileByName, SKILL_DIRECTORY_PREFIX } from '../../eval/instructions/skill-files.ts';
import { isConditional } from '../../eval/score/steps/text-patterns.ts';
import { stripLaunchers } from '../../runtime/launchers.ts';
import { parseSimpleCommands } from '../../runtime/shell.ts';

/** A command that a model which follows the skill runs. */
export interface SkillCommand extends CommandReference {
  line: number;
  /** Without optional words. */
  words: string[];
  /** `words` from the program or script on. */
  invocation: string[];
  /** Its path in the skill, if it runs one of the skill's files. */
  script?: string;
}

/** `<name>`, `{name}`, `{{name}}`, `$NAME`, `${NAME}` and `$(command)`. */
export const PLACEHOLDER = /<[^<>]+>|\{\{[^{}]+\}\}|\$\(.*\)|\$\{[^{}]+\}|\$\w+(?:\[\d+\])?|\{[\w -]+\}/g;
const OPTIONAL_WORD = /^(\[[\w<$-].*\](\.{3})?|\.{3}|…)$/;
const CHANGE_DIRECTORY = /(?<=^[ \t]{0,16}|`|&& |\$ )cd (?!\/|~)([\w./<>-]+)(?=[ `;]|$)/gm;
/** A placeholder that the model must replace with the skill's directory. */
const SKILL_DIRECTORY = /^(?:\$\{?|[<{])(?:[\w-]*skill[-_ ]?(?:dir|path|root)\w*|baseDir)[>}]?(?=\/)/i;
const SUBCOMMAND = /^[a-z][a-z:_-]*$/;

const BUILTIN =
  /^(cd|pushd|popd|echo|printf|pwd|export|set|unset|read|test|\[|true|false|type|command|eval|exit|kill|trap|wait|source|alias|declare|exec|time|ulimit|umask|\.)$/;
/** Programs that work offline, on files alone, and that any machine has. */
const LOCAL_PROGRAM =
  /^(awk|basename|cat|chmod|cmp|comm|cp|cut|date|diff|dirname|du|e?grep|find|git|gzip|head|ln|ls|mkdir|mktemp|mv|paste|rm|rmdir|sed|seq|(md5|sha256)sum|sleep|sort|stat|tail|tar|tee|touch|tr|uniq|wc|which|xargs|python3?|node|(ba)?sh|curl|wget)$/;
const INTERPRETERS = new Map([
  ['.py', 'python3'],
  ['.js', 'node'],
  ['.mjs', 'node'],
  ['.sh', 'bash'],
]);
const MAX_OPTIONAL_STUBS = 8;
const REMOTE_GIT = /^git (push|pull|fetch|clone|ls-remote|submodule)\b/;

/** The required commands of `instructions` and the first option of each group, with the `cd` commands among them. */
export function listSkillCommands(instructions: Instruction[], files: string[]): SkillCommand[] {
  const firstOptions = new Map<number, number>();
  const isChosen = ({ duty, choice }: CommandReference): boolean =>
    duty === 'alternative' && choice
      ? firstOptions.getOrInsert(choice.group, choice.option) === choice.option
      : duty === 'required';
  let previousDirectory: string | undefined;
  return instructions.flatMap(({ commands, text, step, line: firstLine }) => {
    const references = commands.filter(isChosen);
    // The reader omits `cd`, which no check requires. Steps often repeat the same one.
    if (references.length > 0 || (step && commands.length === 0 && !isConditional(text)))
      for (const { 1: directory, index } of text.matchAll(CHANGE_DIRECTORY)) {
        if (directory === previousDirectory) continue;
        previousDirectory = directory;
        const nextIndex = references.findIndex(({ command }) => text.indexOf(command) > index);
        references.splice(nextIndex < 0 ? references.length : nextIndex, 0, {
          command: `cd ${directory}`,
          duty: 'unclear',
        });
      }
    return references.map((reference) => parseReference(reference, firstLine, files));
  });
}

/** The first commands that a model may run, though it need not, and that would fail without a stub. */
export function listOptionalCommands(instructions: Instruction[], files: string[]): SkillCommand[] {
  const commands = instructions.flatMap(({ commands, line }) =>
    commands
      .filter(({ duty }) => ['alternative', 'conditional', 'unclear'].includes(duty))
      .map((reference) => parseReference(reference, line, files)),
  );
  return [
    ...new Map(commands.filter(needsStub).map((command) => [getStubKey(command), command])).values(),
  ].slice(0, MAX_OPTIONAL_STUBS);
}

function parseReference(reference: CommandReference, firstLine: number, files: string[]): SkillCommand {
  const words = (parseSimpleCommands(reference.command)[0]?.words ?? [])
    .filter((word) => !OPTIONAL_WORD.test(word))
    .map((word) => word.replace(SKILL_DIRECTORY, '{skill_dir}'));
  const invocation = stripLaunchers(words);
  const script = findSkillFileByName(invocation[0] ?? '', files);
  return { line: firstLine, ...reference, words, invocation, script };
}

export function listPlaceholders({ words, outputFile = '' }: SkillCommand): string[] {
  return [...words, outputFile].flatMap(
    (word) => word.replace(SKILL_DIRECTORY_PREFIX, '').match(PLACEHOLDER) ?? [],
  );
}

/** Whether it reaches outside the sandbox, or needs a program or a project that a machine may lack. */
export function needsStub(command: SkillCommand): boolean {
  const { invocation, script } = command;
  if (script || !getStubKey(command)) return false;
  return (
    !LOCAL_PROGRAM.test(invocation[0] ?? '') ||
    REMOTE_GIT.test(invocation.join(' ')) ||
    invocation[1] === '-m'
  );
}

/** The program and its subcommands, which any correct call has. A later word may be a sample value. */
function listFixedWords({
  invocation: [program = '', ...args],
  script,
  hasSampleValues,
}: SkillCommand): string[] {
  const name = script ? `{skill_dir}/${script}` : program;
  if (args[0] === '-m' && args[1]) return [name, '-m', args[1]];
  const valueIndex = args.findIndex((arg) => !SUBCOMMAND.test(arg));
  const maxCount = hasSampleValues ? Number(!script && !LOCAL_PROGRAM.test(program)) : 2;
  return [
    name,
    ...args.slice(0, Math.min(valueIndex < 0 ? args.length : valueIndex, program === 'git' ? 1 : maxCount)),
  ];
}

/** The command as a `ran` check, without its values. */
export function formatCommandPattern(command: SkillCommand): string {
  return listFixedWords(command)
    .map((word) => (/[\s'"]/.test(word) ? JSON.stringify(word) : word))
    .join(' ');
}

/** Undefined if no stub can replace it. */
export function getStubKey(command: SkillCommand): string | undefined {
  const [program = ''] = command.invocation;
  if (command.script) return command.script;
  return /^[\w+-][\w.+-]*$/.test(program) &&
    !BUILTIN.test(program) &&
    !/\.(py|[cm]?[jt]s|sh|rb)$/.test(program)
    ? listFixedWords(command).join(' ')
    : undefined;
}

export interface ReplayValues {
  guestDirectory: string;
  files: string[];
  /** By placeholder. */
  values: Map<string, string>;
}

/** `word` with its placeholders and globs replaced by values, and a path in the skill by its guest path. */
export function fillWord(word: string, { guestDirectory, files, values }: ReplayValues): string {
  const skillFile = word.includes('/') && findSkillFileByName(word, files);
  if (skillFile) return `${guestDirectory}/${skillFile}`;
  return word
    .replace(SKILL_DIRECTORY_PREFIX, () => `${guestDirectory}/`)
    .replace(PLACEHOLDER, (placeholder) => values.get(placeholder) ?? 'sample')
    .replace(/^([\w./-]*?)(?:\*\*\/)?\*(?=\.\w+$)/, '$1sample');
}

/** The command line with which a scripted model runs `command`. */
export function formatCommandLine(command: SkillCommand, replayValues: ReplayValues): string {
  const { words, invocation, script, outputFile } = command;
  const programIndex = words.length - invocation.length;
  const parts = words.map((word, index) => {
    const path = script && index === programIndex ? `{skill_dir}/${script}` : word;
    const [, name = '', value = ''] = /^(\w+=)?(.*)$/s.exec(fillWord(path, replayValues)) ?? [];
    return name + quote([value]);
  });
  // A model adds the interpreter if a script is not executable.
  const interpreter = script && programIndex === 0 ? INTERPRETERS.get(posix.extname(script)) : undefined;
  return [
    ...(interpreter ? [interpreter] : []),
    ...parts,
    ...(outputFile ? ['>', quote([fillWord(outputFile, replayValues)])] : []),
  ].join(' ');
}
