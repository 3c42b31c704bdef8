import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { platform } from 'node:os';
import { dirname, join } from 'node:path';
import { type Block, CODE_SPAN, isCode } from '../../eval/instructions/blocks.ts';
import type { SkillBody } from '../../eval/instructions/parse.ts';
import { isScriptPath } from '../../eval/instructions/programs.ts';
import { stripLaunchers } from '../../runtime/launchers.ts';
import { isInside } from '../../runtime/paths.ts';
import { parseSimpleCommands } from '../../runtime/shell.ts';
import { findPluginDirectory } from '../../runtime/skills/plugin-root.ts';
import { isSkillFile } from '../../runtime/skills/scan.ts';
import { formatSuggestion } from '../../runtime/suggest.ts';
import { findFileMentions, type Mention } from './mentions.ts';
import type { RuleViolation } from './rules.ts';
import { isVerb } from './style/verbs.ts';

const PLUGIN_ROOT = `\${CLAUDE_PLUGIN_ROOT}`;
const SKILL_DIRECTORY = '(?:\\{skill_dir\\}|\\$\\{CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)\\})/';
const SKILL_PREFIX = new RegExp(`^${SKILL_DIRECTORY}`);
const SKILL_PATH = new RegExp(`${SKILL_DIRECTORY}[^\\s\`'"),;|&\\]]+`, 'g');
/** A fast prefilter for text that may contain a script or a path in the skill. */
const PATH_KEYWORD = /scripts\/|skill_dir|plugin_root/i;
const PLACEHOLDER = /[<>{}$*[\]…]|\.{3}|path\/to/;
const RESOURCE_DIRECTORY = /^(references?|assets|scripts)$/;
const SHELL_LANGUAGE = /^(bash|sh|shell|zsh|console)?$/;
const TRAILING_RUN_VERB =
  /(?<!(?:\bnot|n['’]t|\bnever|อย่า|ห้าม)[\s*_]*)(\b(run|running|execute|call)|รัน)\s*$/i;
/** Captures the first word of a clause such as "Deploy it with", unless the verb takes "with" for a second object. */
const INSTRUMENT_CLAUSE =
  /(?:^|[.!?:;,]\s)[\s*_]*(?:then )?(?!compare|replace|merge|combine|start|do\b)([a-z]+)\b[^.!?:;,]*\b(?:via|with)\s*$/i;
/** What follows a path in a file listing. */
const ANNOTATION_SEPARATOR = /^[-–—→←:]+$/;

interface FileReference {
  /** Relative to the skill's directory, or to the plugin's if `isInPlugin`. */
  path: string;
  /** The path as it is written in the block. */
  text: string;
  /** `instrument`, as in "Deploy with `x`", is `executed` if the file has a shebang. */
  usage: 'executed' | 'instrument' | 'interpreted' | 'named' | 'linked';
  /** False if the path may be relative to the user's project instead. */
  isInSkill: boolean;
  isInPlugin?: boolean;
}

export function lintFileReferences(body: SkillBody, directory: string): RuleViolation[] {
  const { blocks, source, getLineNumber } = body;
  const violationsByPath = new Map<string, RuleViolation>();
  for (const block of blocks.filter(({ text, type }) => text && type !== 'html_block')) {
    for (const reference of [...findPathReferences(block), ...findLinkReferences(block)]) {
      const { path, text, isInPlugin } = reference;
      const key = isInPlugin ? `${PLUGIN_ROOT}/${path}` : path;
      if (!path || PLACEHOLDER.test(path) || violationsByPath.has(key)) continue;
      const line = getLineNumber(
        block.start + Math.max(0, source.slice(block.start, block.end).indexOf(text)),
      );
      const violation = (isInPlugin ? checkPluginReference : checkReference)(reference, line, directory);
      if (violation) violationsByPath.set(key, violation);
    }
  }
  for (const mention of findFileMentions(body)) {
    const violation = !violationsByPath.has(mention.name) && checkMention(mention, directory);
    if (violation) violationsByPath.set(mention.name, violation);
  }
  return [...violationsByPath.values()];
}

/** A bare path may be the project's, so it is checked only in a resource directory, or if only its case is wrong. */
function checkMention(
  { name: path, line, isRequired }: Mention,
  directory: string,
): RuleViolation | undefined {
  if (!isRequired || PLACEHOLDER.test(path) || isSkillFile(path)) return undefined;
  const [firstSegment = '', ...rest] = path.split('/');
  const isResource =
    rest.length > 0 &&
    (RESOURCE_DIRECTORY.test(firstSegment) || existsSync(join(directory, firstSegment, '/')));
  if (!isResource && !findPathIgnoringCase(directory, path)) return undefined;
  return checkReference({ path, text: path, usage: 'named', isInSkill: false }, line, directory);
}

function findPathReferences(block: Block): FileReference[] {
  if (!PATH_KEYWORD.test(block.text)) return [];
  const createReference = (text: string, usage: FileReference['usage']): FileReference => ({
    path: text.replace(SKILL_PREFIX, '').replace(/^\.\/|[.:]+$/g, ''),
    text,
    usage,
    isInSkill: SKILL_PREFIX.test(text),
    isInPlugin: text.startsWith(PLUGIN_ROOT),
  });
  const scripts = listCodeSnippets(block)
    .filter(({ code }) => PATH_KEYWORD.test(code))
    .flatMap(({ code, usage }) =>
      parseSimpleCommands(code).flatMap(({ words }) => {
        const [program = '', ...args] = stripLaunchers(words);
        const isProjectScript = block.role !== 'reference' && /^(\.\/)?scripts\/./.test(program);
        if (!isScriptPath(program) || !(isProjectScript || SKILL_PREFIX.test(program))) return [];
        if (words.find((word) => !/^\w+=/.test(word)) !== program)
          return createReference(program, 'interpreted');
        if (args[0] && !ANNOTATION_SEPARATOR.test(args[0])) return createReference(program, 'executed');
        return usage ? createReference(program, usage) : [];
      }),
    );
  return [...scripts, ...(block.text.match(SKILL_PATH) ?? []).map((text) => createReference(text, 'named'))];
}

/** `usage` is set if the snippet is in a shell fence or follows a verb such as "run", and so is not just a file name. */
function listCodeSnippets(block: Block): { code: string; usage?: FileReference['usage'] }[] {
  const { text, prose, info } = block;
  if (isCode(block)) {
    return (SHELL_LANGUAGE.test(info.trim()) ? text.split('\n') : [])
      .filter((_, index, lines) => !lines[index - 1]?.endsWith('\\'))
      .map((line) => ({ code: line.replace(/^\$ /, ''), usage: info ? 'executed' : undefined }));
  }
  return [...text.matchAll(CODE_SPAN)].map(({ 2: code = '', index }) => {
    const prefix = (prose || text).slice(Math.max(0, index - 120), index);
    if (TRAILING_RUN_VERB.test(prefix)) return { code, usage: 'executed' };
    return { code, usage: isVerb(INSTRUMENT_CLAUSE.exec(prefix)?.[1] ?? '') ? 'instrument' : undefined };
  });
}

function findLinkReferences(block: Block): FileReference[] {
  return (block.text.includes(']') ? block.parseInline() : []).flatMap((token): FileReference[] => {
    const target = String(token.attrGet('href') ?? token.attrGet('src') ?? '');
    const path = target.replace(SKILL_PREFIX, '').replace(/^\.\/(?=.*[./])|[#?].*/g, '');
    // A target with no dot or slash, as in `[text](url)`, is a placeholder.
    if (/^([a-z][\w+.-]*:|[/~]|www\.)/i.test(path) || !/[./]/.test(path)) return [];
    return [
      { path, text: path, usage: 'linked', isInSkill: true, isInPlugin: target.startsWith(PLUGIN_ROOT) },
    ];
  });
}

function checkPluginReference(
  reference: FileReference,
  line: number,
  skillDirectory: string,
): RuleViolation | undefined {
  const pluginDirectory = findPluginDirectory(skillDirectory);
  if (pluginDirectory) return checkReference(reference, line, pluginDirectory);
  const message = `${PLUGIN_ROOT}/${reference.path} does not resolve, since the skill is in no plugin.`;
  const fix = "Add .claude-plugin/plugin.json to the plugin's directory, or move the file into the skill.";
  return { rule: 'dead-link', line, message, fix };
}

function checkReference(
  reference: FileReference,
  line: number,
  directory: string,
): RuleViolation | undefined {
  const { path, usage, isInSkill, isInPlugin } = reference;
  const actualPath = findPathIgnoringCase(directory, path);
  if (actualPath === path) return checkExecutable(reference, directory, line);
  if (!isInSkill && existsInAncestor(directory, path)) return undefined;
  const isLink = usage === 'linked' || (usage === 'named' && !isScriptPath(path));
  if (actualPath) {
    const message = `${path} does not exist on a case-sensitive file system: the file is ${actualPath}.`;
    return { rule: isLink ? 'dead-link' : 'missing-script', line, message, fix: `Write ${actualPath}.` };
  }
  const fix = `Add the file, or correct the path.${formatSuggestion(path, listSiblingPaths(directory, path))}`;
  if (isLink)
    return {
      rule: 'dead-link',
      line,
      message: `${path} does not exist${isInPlugin ? ' in the plugin' : ''}.`,
      fix,
    };
  const message = `The ${isInPlugin ? 'plugin' : 'skill'} has no ${path}${isInSkill ? '' : ', so this works only in a project that has one'}.`;
  return { rule: 'missing-script', line, message, fix, severity: isInSkill ? undefined : 'warning' };
}

function checkExecutable(
  { path, usage, isInPlugin }: FileReference,
  directory: string,
  line: number,
): RuleViolation | undefined {
  if (usage !== 'executed' && usage !== 'instrument') return undefined;
  const file = join(directory, path);
  const stats = statSync(file);
  const content = stats.isFile() ? readFileSync(file, 'latin1') : '';
  if (usage === 'instrument' && !content.startsWith('#!')) return undefined;
  if (/^#![^\n]*\r\n/.test(content)) {
    const message = `${path} has CRLF line endings, so Linux and macOS cannot find its interpreter.`;
    return { rule: 'script-crlf', line, message, fix: 'Save it with LF line endings.' };
  }
  if (platform() === 'win32' || stats.mode & 0o100) return undefined;
  const message = `${path} is run directly, but is not executable.`;
  const fix = `Run chmod +x ${path}, or name its interpreter before it.`;
  // `--fix` never modifies a file outside the skill's directory, even through a symbolic link.
  const isOwnFile = !isInPlugin && isInside(realpathSync.native(file), realpathSync.native(directory));
  const repair = isOwnFile ? ({ kind: 'chmod', file } as const) : undefined;
  return { rule: 'script-not-executable', line, message, fix, repair };
}

function existsInAncestor(directory: string, path: string): boolean {
  const parent = dirname(directory);
  return parent !== directory && (existsSync(join(parent, path)) || existsInAncestor(parent, path));
}

/** `path` in the letter case that it has on disk, or undefined if it does not exist in any case. */
function findPathIgnoringCase(directory: string, path: string): string | undefined {
  const segments: string[] = [];
  for (const segment of path.split('/')) {
    const names = listDirectory(join(directory, ...segments));
    const caseVariant = names.includes(segment)
      ? undefined
      : names.find((name) => name.toLowerCase() === segment.toLowerCase());
    segments.push(caseVariant ?? segment);
  }
  const actualPath = segments.join('/');
  return existsSync(join(directory, actualPath)) ? actualPath : undefined;
}

function listSiblingPaths(directory: string, path: string): string[] {
  return listDirectory(join(directory, dirname(path))).map((name) => join(dirname(path), name));
}

/** Empty if `directory` is missing, unreadable or a file. */
function listDirectory(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}
