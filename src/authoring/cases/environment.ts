import { posix } from 'node:path';
import type { FollowCase, Stub } from '../../eval/data/case.ts';
import { isContainedPath } from '../../eval/suite/values.ts';
import { variablesSchema } from '../../eval/suite/variables.ts';
import type { HttpStubs } from '../../runtime/sandbox/http/responder.ts';
import { listUnsupportedTools } from '../../runtime/skills/unsupported.ts';
import { fillWord, getStubKey, needsStub, type ReplayValues, type SkillCommand } from './commands.ts';

/** The inputs of a follow case other than its prompt, in a suite's format. */
export interface EnvironmentDraft {
  files: Record<string, string>;
  env: Record<string, string>;
  setup?: string;
  stubs: Record<string, Stub | Stub[]>;
  http: HttpStubs;
  mcp: Record<string, Record<string, object>>;
  tools: Record<string, object>;
  replies: string[];
}

/** A value that the writer supplies. `apply` gets '' if the writer omits it. */
export interface Question {
  text: string;
  apply(answer: string): void;
}

const GIT_SETUP = 'git init -q && git add -A && git commit -qm init --allow-empty';
const MISSING_FILE =
  /no such file|cannot (open|stat|access|find module)|can't (open|read)|not found|does not exist|did not match any file|ENOENT/i;

/** A script of the user's project that succeeds. */
function formatScript(path: string): string {
  if (path.endsWith('.py')) return '#!/usr/bin/env python3\nprint("ok")\n';
  return /\.[cm]?[jt]s$/.test(path) ? '#!/usr/bin/env node\nconsole.log("ok");\n' : '#!/bin/sh\necho ok\n';
}

export const isRelativePath = (word: string): boolean =>
  /^[\p{L}\d_.][\p{L}\p{M}\d_./-]*$/u.test(word) && isContainedPath(word) && !/^\.\/?$/.test(word);

/** Copies the inputs of the author's `baseCase`, except its binary files and failing stubs. */
export function copyEnvironment(baseCase: FollowCase | undefined): EnvironmentDraft {
  const { files = {}, env, setup, stubs = {}, http, tools = [], replies = [] } = baseCase ?? {};
  const draft: EnvironmentDraft = {
    files: Object.fromEntries(
      Object.entries(files).flatMap(([path, content]) => ('text' in content ? [[path, content.text]] : [])),
    ),
    env: { ...env },
    setup,
    stubs: Object.fromEntries(
      Object.entries(stubs).filter(([, stub]) => [stub].flat().every(({ exit }) => !exit)),
    ),
    http: { ...http },
    mcp: {},
    tools: {},
    replies,
  };
  for (const { name, description, parameters, results } of tools) {
    const result = results.find(({ isError }) => !isError)?.text;
    addTool(draft, name, { description, input: parameters, result });
  }
  return draft;
}

function addTool({ mcp, tools }: EnvironmentDraft, name: string, entry: object): void {
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  if (server && tool) mcp[server] = { [tool]: entry, ...mcp[server] };
  else if (!name.startsWith('mcp__')) tools[name] ??= entry;
}

/** The variables that `commands` read, and that neither the skill's `body` nor the sandbox sets. */
export function listVariables(placeholders: string[], body: string): Map<string, string> {
  const entries = placeholders.flatMap((placeholder): [string, string][] => {
    const name = /^\$\{?([A-Z][A-Z\d_]+)\}?$/.exec(placeholder)?.[1];
    if (!name || /^(ARGUMENTS|CLAUDE_.*)$/.test(name) || body.includes(`${name}=`)) return [];
    return variablesSchema.safeParse({ [name]: '' }).success ? [[placeholder, name]] : [];
  });
  return new Map(entries);
}

/** One question for each stub, HTTP response and tool result that the skill needs and `draft` lacks. */
export function listResponseQuestions(
  draft: EnvironmentDraft,
  commands: SkillCommand[],
  body: string,
  replayValues: ReplayValues,
): Question[] {
  const questions = new Map<string, Question>();
  for (const command of commands) {
    const key = getStubKey(command) ?? '';
    const isStubbed = Object.keys(draft.stubs).some((other) => `${key} `.startsWith(`${other} `));
    if (needsStub(command) && !isStubbed) questions.set(key, createStubQuestion(draft, command));
    if (!/^(curl|wget)\b/.test(key) || isStubbed || Object.keys(draft.http).length > 0) continue;
    const url = command.invocation
      .map((word) => URL.parse(fillWord(word, replayValues)))
      .find((url) => url?.protocol.startsWith('http'));
    // The model may choose other values than the replay does.
    const pattern = url && `${url.origin}/*`;
    if (!pattern) questions.set(key, createStubQuestion(draft, command));
    else
      questions.set(pattern, {
        text: `The body of a successful response from ${url.href}`,
        apply: (answer) => Object.assign(draft.http, { [pattern]: { body: answer || '{}' } }),
      });
  }
  for (const name of listUnsupportedTools(body).filter((name) => !/^mcp__(?!.+__.)/.test(name)))
    questions.set(name, {
      text: `What the tool ${name} returns on success`,
      apply: (answer) => addTool(draft, name, { result: answer || 'ok' }),
    });
  return [...questions.values()];
}

function createStubQuestion({ stubs }: EnvironmentDraft, command: SkillCommand): Question {
  return {
    text: `What \`${command.command}\` prints on success`,
    apply: (answer) => Object.assign(stubs, { [getStubKey(command) as string]: { stdout: answer || 'ok' } }),
  };
}

export function createFileQuestion({ files }: EnvironmentDraft, path: string): Question {
  return {
    text: `The contents of the file ${path}, in a few lines`,
    apply: (answer) =>
      Object.assign(files, { [path]: answer || (path.endsWith('.json') ? '{}' : 'sample\n') }),
  };
}

/**
 * Adds to `draft` what `command` lacked, judging by its `output`. Returns the questions that complete the repair, or
 * undefined if there is none. `directory` is the command's working directory, from the workspace.
 */
export function repairEnvironment(
  draft: EnvironmentDraft,
  command: SkillCommand,
  { output, directory, isUnmeasured }: { output: string; directory: string; isUnmeasured: boolean },
  replayValues: ReplayValues,
): Question[] | undefined {
  const key = getStubKey(command);
  if (/not a git repository/i.test(output) && !draft.setup?.includes(GIT_SETUP)) {
    draft.setup = [GIT_SETUP, draft.setup ?? []].flat().join('\n');
    return [];
  }
  const [program, ...args] = command.invocation.map((word) => fillWord(word, replayValues));
  const branch = program === 'git' && /^(checkout|switch|merge|rebase)$/.test(args[0] ?? '') && args.at(-1);
  if (branch && isRelativePath(branch) && !draft.setup?.includes(`git branch ${branch}`)) {
    draft.setup = `${draft.setup ?? GIT_SETUP}\ngit branch ${branch}`;
    return [];
  }
  const outputDirectory = posix.dirname(fillWord(command.outputFile ?? '', replayValues));
  const errorLines = output.split('\n').filter((line) => MISSING_FILE.test(line));
  for (const word of [
    outputDirectory,
    ...(key ? [] : [program ?? '']),
    ...args.map((arg) => arg.replace(/^-[\w-]+=/, '')),
  ]) {
    const isNamed = (line: string): boolean =>
      new RegExp(`(?<![\\w.-])${RegExp.escape(posix.normalize(word))}(?![\\w-])`).test(line);
    if (!isRelativePath(word) || !errorLines.some(isNamed)) continue;
    const isDirectory = program === 'cd' || word === outputDirectory || word.endsWith('/');
    const path = posix.join(directory, word, isDirectory ? '.keep' : '');
    if (Object.keys(draft.files).some((other) => `${other}/`.startsWith(`${path}/`))) continue;
    // The writer cannot draft a binary file, so the command that reads it is stubbed.
    if (/\.(pdf|xlsx|docx|pptx|png|jpe?g|zip)$/i.test(path) && key) break;
    if (!isDirectory && word !== program) return [createFileQuestion(draft, path)];
    draft.files[path] = isDirectory ? '' : formatScript(path);
    return [];
  }
  // A skill's script that fails by itself may be broken, which a stub would hide.
  const canStub =
    key && !Object.hasOwn(draft.stubs, key) && (isUnmeasured || !command.script || errorLines.length > 0);
  return canStub ? [createStubQuestion(draft, command)] : undefined;
}
