import { posix } from 'node:path';
import { applyReading } from '../../eval/checks/reading.ts';
import type { FollowCase } from '../../eval/data/case.ts';
import type { OperationContext } from '../../eval/data/context.ts';
import type { Instruction } from '../../eval/instructions/instruction.ts';
import { parseSkillBody } from '../../eval/instructions/parse.ts';
import { createSnapshotReader, getGuestDirectory } from '../../eval/plan/snapshot.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { truncateLine } from '../../runtime/text.ts';
import type { Writer } from '../writer.ts';
import {
  fillWord,
  formatCommandLine,
  listOptionalCommands,
  listPlaceholders,
  listSkillCommands,
  type ReplayValues,
  type SkillCommand,
} from './commands.ts';
import {
  copyEnvironment,
  createFileQuestion,
  type EnvironmentDraft,
  isRelativePath,
  listResponseQuestions,
  listVariables,
  type Question,
  repairEnvironment,
} from './environment.ts';
import { findMissingCases, type MissingCase } from './missing-cases.ts';
import { type ProposedReading, proposeReading } from './reading.ts';
import { replayDraft } from './replay.ts';

export interface RejectedCase {
  name: string;
  reason: string;
}

export interface FollowDrafts {
  follow: Record<string, unknown>[];
  rejected: RejectedCase[];
  /** For the author to review. It is not saved, and no draft depends on it. */
  reading: ProposedReading[];
}

/** The state that all follow drafts of one skill share. */
interface Drafting extends ReplayValues {
  skill: Skill;
  instructions: Instruction[];
  commands: SkillCommand[];
  environment: EnvironmentDraft;
  prompt: string;
  writer: Writer;
  context: OperationContext;
}

const MAX_REPAIRS = 12;
const ASSERTION_COUNT = 2;
const ASKS_USER =
  /\bAskUserQuestion\b|\b(ask|confirm with|check with) the user\b|\b(ask|wait) for (confirmation|approval)\b|ถามผู้ใช้/i;
/** These programs exit with 1 to report a result. */
const COMPARING_PROGRAM = /^(e?grep|diff|cmp|test|\[|which)$/;
/** Any model passes this, so the verdict shows only whether the environment works. */
const TRIVIAL_CHECK = { reply_matches: '.' };

/** Drafts the follow cases that `cases` lack. Each is returned only if a replay of the skill's commands passes it. */
export async function draftFollowCases(
  writer: Writer,
  { skill, cases, defaultPrompt }: { skill: Skill; cases: FollowCase[]; defaultPrompt: string },
  context: OperationContext,
): Promise<FollowDrafts> {
  const files = createSnapshotReader([], context.host)(skill).files.map(({ path }) => path);
  const overrides = cases[0]?.reading?.filter(({ holds }) => holds === undefined);
  const instructions = applyReading(parseSkillBody(skill, files).instructions, overrides);
  const commands = listSkillCommands(instructions, files);
  const missingCases = findMissingCases(instructions, commands, cases);
  const drafts: FollowDrafts = {
    follow: [],
    rejected: [],
    reading: await proposeReading(writer, instructions),
  };
  if (missingCases.length === 0) return drafts;
  const drafting: Drafting = {
    ...{ skill, instructions, commands, files, writer, context },
    guestDirectory: getGuestDirectory(skill),
    values: new Map(),
    environment: copyEnvironment(cases[0]),
    prompt: cases[0]?.prompt ?? defaultPrompt,
  };
  await draftRequest(drafting, cases.length === 0);
  const possibleCommands = [...listOptionalCommands(instructions, files), ...commands];
  await askQuestions(
    drafting,
    listResponseQuestions(drafting.environment, possibleCommands, skill.body, drafting),
  );
  const problem = await repairUntilPassing(drafting);
  for (const missingCase of missingCases) {
    const draft = problem ?? (await createDraft(missingCase, drafting));
    if (typeof draft === 'string') drafts.rejected.push({ name: missingCase.name, reason: draft });
    else drafts.follow.push(draft);
  }
  return drafts;
}

/** The skill comes first in every request, so that a local model reads it once. */
function formatTask({ skill, writer }: Drafting, request: string): string {
  const body = skill.body.trim().slice(0, writer.isLocal ? 3000 : 40_000);
  return `An assistant follows these instructions: ${JSON.stringify(body)}\n\n${request}`;
}

async function askQuestions(drafting: Drafting, questions: Question[], isPromptKnown = true): Promise<void> {
  if (questions.length === 0) return;
  const situation = isPromptKnown ? `The user says: ${JSON.stringify(drafting.prompt)}\n` : '';
  const task = formatTask(drafting, `${situation}Invent short, realistic test data.`);
  const answers = await drafting.writer.answerQuestions(
    task,
    questions.map(({ text }) => text),
  );
  for (const [index, { apply }] of questions.entries()) apply(answers[index] ?? '');
}

/** Drafts the values of the commands' placeholders and, if `isFirstCase`, a prompt with its input file and reply. */
async function draftRequest(drafting: Drafting, isFirstCase: boolean): Promise<void> {
  const { skill, commands, environment, values } = drafting;
  const placeholders = [...new Set(commands.flatMap(listPlaceholders))].filter(
    (text) => !text.startsWith('$('),
  );
  const variables = listVariables(placeholders, skill.body);
  const questions = placeholders.map(
    (placeholder): Question => ({
      text: `A value for ${placeholder}, as one word`,
      apply(answer) {
        const name = variables.get(placeholder);
        const value =
          (name && environment.env[name]) || (/^\w[\w@.:/=+-]{0,80}$/.test(answer) ? answer : 'sample');
        values.set(placeholder, value);
        if (name) environment.env[name] = value;
      },
    }),
  );
  if (isFirstCase) {
    questions.push({
      text: 'A message in which a user asks for this task, with the specific details that it needs',
      apply: (answer) => /\p{L}/u.test(answer) && Object.assign(drafting, { prompt: answer }),
    });
    if (ASKS_USER.test(skill.body))
      questions.push({
        text: "The user's answer, agreeing to go on, when the assistant asks",
        apply: (answer) => environment.replies.push(answer || 'Yes, go on.'),
      });
  }
  await askQuestions(drafting, questions, !isFirstCase);
  // The model cannot know a value that only the user has.
  const unstated = [...values].filter(
    ([text, value]) =>
      !variables.has(text) && /^[<{]|^\$(ARG|\d)/.test(text) && !drafting.prompt.includes(value),
  );
  if (unstated.length > 0)
    drafting.prompt += ` (${unstated.map(([text, value]) => `${text.replace(/[<>{}$]/g, '')}: ${value}`).join(', ')})`;
  const outputs = commands.flatMap(({ outputFile }) => (outputFile ? fillWord(outputFile, drafting) : []));
  const inputs = (
    drafting.prompt.match(
      /(?<![\w:/.@-])[\w./-]+\.(?:csv|tsv|txt|md|json|ya?ml|log|html|xml|sql|py|[jt]s)\b/g,
    ) ?? []
  )
    .map((path) => posix.normalize(path))
    .filter(
      (path) => isRelativePath(path) && !outputs.includes(path) && !Object.hasOwn(environment.files, path),
    );
  if (isFirstCase)
    await askQuestions(
      drafting,
      [...new Set(inputs)].map((path) => createFileQuestion(environment, path)),
    );
}

/** Replays the skill's commands, and supplies what the first failing one lacks. Returns why that did not suffice. */
async function repairUntilPassing(drafting: Drafting): Promise<string | undefined> {
  const { skill, commands, environment, prompt, context } = drafting;
  const commandLines = commands.map((command) => formatCommandLine(command, drafting));
  for (let repairCount = 0; ; repairCount++) {
    const draft = { prompt, ...omitEmpty(environment), expect: [TRIVIAL_CHECK] };
    const { status, reason, results } = await replayDraft(
      draft,
      { commandLines, reply: 'Done.' },
      skill,
      context,
    );
    const failedIndex = results.findIndex(
      ({ text, isError }, index) =>
        isError &&
        !(COMPARING_PROGRAM.test(commands[index]?.invocation[0] ?? '') && /Exit code 1$/.test(text)),
    );
    const [command, output] = [commands[failedIndex], results[failedIndex]?.text];
    if (!command || output === undefined) return status === 'pass' ? undefined : reason;
    const directory = commands
      .slice(0, failedIndex)
      .filter(({ invocation }) => invocation[0] === 'cd')
      .reduce((parent, { invocation: [, path = ''] }) => posix.join(parent, fillWord(path, drafting)), '.');
    const evidence = { output, directory, isUnmeasured: status === 'unmeasured' };
    const questions =
      repairCount < MAX_REPAIRS && repairEnvironment(environment, command, evidence, drafting);
    if (!questions)
      return `\`${command.command}\` (line ${command.line}) fails in the sandbox: ${truncateLine(output, 160)}`;
    await askQuestions(drafting, questions);
  }
}

/** Returns the case in a suite's format, or the reason to reject it. */
async function createDraft(
  missingCase: MissingCase,
  drafting: Drafting,
): Promise<Record<string, unknown> | string> {
  const { name, conditionalInstruction, failure } = missingCase;
  const { skill, commands, environment, instructions, writer, context } = drafting;
  const task = formatTask(
    drafting,
    `Write 1 short message in which a user asks for this task. It must make this instruction apply: ${JSON.stringify(conditionalInstruction)}`,
  );
  const [prompt] = conditionalInstruction
    ? await writer.generateDrafts({ task, count: 1, tokensPerDraft: 80 })
    : [drafting.prompt];
  const expect = missingCase.expect.length > 0 ? missingCase.expect : await draftAssertions(drafting);
  if (!prompt || expect.length === 0) return `the writer gave no valid ${prompt ? 'assertion' : 'prompt'}`;
  // A reply after the failure would tell the model to go on.
  const isAsked =
    !failure || instructions.some(({ text, line }) => line <= failure.command.line && ASKS_USER.test(text));
  const stubs = Object.entries(environment.stubs).filter(
    ([key]) => !failure || !key.startsWith(`${failure.stubKey} `),
  );
  const inputs = omitEmpty({
    ...environment,
    stubs: {
      ...Object.fromEntries(stubs),
      ...(failure && { [failure.stubKey]: { stderr: 'Failed.', exit: 1 } }),
    },
    replies: isAsked ? environment.replies : [],
  });
  const draft = { name, prompt, ...inputs, expect };
  if (expect.some((check) => 'judge' in check)) return draft;

  const executed = failure ? commands.slice(0, commands.indexOf(failure.command) + 1) : commands;
  const commandLines = executed.map((command) => formatCommandLine(command, drafting));
  const reply = failure ? 'A step failed.' : 'Done.';
  const replay = await replayDraft(draft, { commandLines, reply }, skill, context);
  if (replay.status !== 'pass')
    return `a model that runs the skill's commands does not pass: ${replay.reason}`;
  const idleReplay = await replayDraft(draft, { commandLines: [], reply }, skill, context);
  return idleReplay.status === 'pass' ? 'a model that does nothing passes it' : draft;
}

async function draftAssertions(drafting: Drafting): Promise<Record<string, unknown>[]> {
  const request = `The user says: ${JSON.stringify(drafting.prompt)}\nWrite ${ASSERTION_COUNT} sentences that are true only if the assistant follows the instructions for this message. Start each with "The assistant" or "The reply".`;
  const assertions = await drafting.writer.generateDrafts({
    task: formatTask(drafting, request),
    count: ASSERTION_COUNT,
    tokensPerDraft: 60,
    findRejectionReason: (text) =>
      /^#|:\**$|^\*\*[^*]+\*\*$/.test(text) || text.length < 20 || drafting.skill.body.includes(text)
        ? 'it is a heading, a label or a quotation, not an assertion'
        : undefined,
  });
  return assertions.map((judge) => ({ judge }));
}

function omitEmpty(environment: EnvironmentDraft): Partial<EnvironmentDraft> {
  return Object.fromEntries(
    Object.entries(environment).filter(([, value]) => Object.keys(value ?? {}).length > 0),
  );
}
