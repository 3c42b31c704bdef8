import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { escapePath, globSync } from 'tinyglobby';
import * as z from 'zod';
import { findPluginDirectory } from '../../../runtime/skills/plugin-root.ts';
import { readText } from '../../../runtime/text-file.ts';
import {
  formatMcpToolName,
  type MockTool,
  PATH_PLACEHOLDER,
  RESULT_PLACEHOLDER,
} from '../../../runtime/tools/mock.ts';
import type { Check } from '../../data/case.ts';
import { validateDocument } from '../document.ts';
import { parseSuiteDocument } from '../syntax.ts';
import { booleanSchema, textListSchema, textSchema } from '../values.ts';
import { createCalledCheck, escapeRegex } from './checks.ts';
import { confineFile } from './confinement.ts';
import { readMarkdown } from './markdown.ts';

// Reads the MCP mocks of `claude plugin eval`: mocks/SERVER/TOOL.md, in a case's directory or above it.

const mockSchema = z.object({
  type: textSchema.default('fixed'),
  error: booleanSchema.default(false),
  expect: z.record(z.string(), z.unknown()).default({}),
  /** In `_server.md`, the tools that it answers. */
  tools: textListSchema.default([]),
});
const toolListSchema = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      description: z.string().optional(),
      inputSchema: z.record(z.string(), z.unknown()).optional(),
    }),
  ),
});

type Mock = z.infer<typeof mockSchema> & { body: string; file: string; server: string; tool: string };

/** The start of a value of each type, as a `called` check formats it. */
const TYPE_PATTERNS = new Map([
  ['string', '[^]'],
  ['number', '-?\\d'],
  ['boolean', '(?:true|false)$'],
  ['array', '\\['],
  ['object', '\\{'],
]);

interface ImportedMocks {
  tools: MockTool[];
  /** One for each `expect` guard. */
  checks: Check[];
  warnings: string[];
}

/** A mock nearer to `caseDirectory` overrides another. `gradedTools` are the tool names in the case's graders. */
export function readMocks(caseDirectory: string, gradedTools: string[]): ImportedMocks {
  const directories = listMockDirectories(caseDirectory).filter(existsSync);
  const mocks = new Map(
    directories.flatMap(readMockDirectory).map((mock) => [`${mock.server}/${mock.tool}`, mock]),
  );
  const imported: ImportedMocks = { tools: [], checks: [], warnings: [] };
  if (mocks.size === 0) return imported;
  const pluginName = readPluginName(caseDirectory);
  const toolLists = new Map<string, z.infer<typeof toolListSchema>['tools']>();
  for (const mock of mocks.values()) {
    // A case may load another plugin that declares the server. Only its graders then have the prefix.
    const serverPattern = new RegExp(`^mcp__((?:plugin_.+_)?${RegExp.escape(mock.server)})__`);
    const server =
      gradedTools.map((name) => serverPattern.exec(name)?.[1]).find(Boolean) ??
      (pluginName ? `plugin_${pluginName}_${mock.server}` : mock.server).replace(/[^\w-]/g, '_');
    const spec = toolLists
      .getOrInsertComputed(mock.server, (name) => readToolList(directories, name))
      .findLast(({ name }) => name === mock.tool);
    const path = relative(dirname(caseDirectory), mock.file);
    const tool: MockTool = {
      name: formatMcpToolName(server, mock.tool),
      server,
      description: spec?.description ?? mock.tool,
      parameters: spec?.inputSchema ?? inferParameters(mock),
      results: [{ text: mock.body, ...(mock.error && { isError: true }) }],
    };
    if (mock.type !== 'fixed') {
      tool.unsupported = `the mock ${path} has type: ${mock.type}, which is not emulated; give it a fixed result`;
      imported.warnings.push(`A trial that calls ${tool.name} is unmeasured: ${tool.unsupported}.`);
    } else if (mock.body.includes('file:')) tool.files = readMockFiles(mock);
    imported.tools.push(tool);
    for (const [field, guard] of Object.entries(mock.expect)) {
      if (field.includes('.'))
        imported.warnings.push(`The guard on the nested field ${field} in ${path} is not checked.`);
      else imported.checks.push(createCalledCheck(tool.name, [[field, negateGuard(guard)]], 0, 0, [tool]));
    }
  }
  return imported;
}

/** From the enclosing `evals`, or else the case's parent, down to the case. */
export function listMockDirectories(caseDirectory: string): string[] {
  const ancestors = [caseDirectory];
  for (let path = caseDirectory; dirname(path) !== path; path = dirname(path)) ancestors.push(dirname(path));
  const rootIndex = Math.max(
    1,
    ancestors.findIndex((path) => basename(path) === 'evals'),
  );
  return ancestors
    .slice(0, rootIndex + 1)
    .map((path) => join(path, 'mocks'))
    .reverse();
}

/** The files that `pattern` matches in `cwd`. `mockDirectory` may itself be a link, so only its parent is resolved. */
function listContainedFiles(mockDirectory: string, pattern: string, cwd = mockDirectory): string[] {
  const boundary = join(realpathSync(dirname(mockDirectory)), basename(mockDirectory));
  const paths = globSync(pattern, { cwd, expandDirectories: false }).sort();
  for (const path of paths) confineFile(join(cwd, path), boundary);
  return paths;
}

function readMockDirectory(directory: string): Mock[] {
  const mocks = listContainedFiles(directory, '*/*.md')
    .filter((path) => !/^(fixtures\/|.*\/readme\.md$)/i.test(path))
    .map((path) => {
      const file = join(directory, path);
      return { ...readMarkdown(file, mockSchema), file, server: dirname(path), tool: basename(path, '.md') };
    });
  const { server = [], tool = [] } = Object.groupBy(mocks, ({ tool }) =>
    tool === '_server' ? 'server' : 'tool',
  );
  const listTools = ({ tools, server }: Mock): string[] =>
    tools.length > 0 ? tools : readToolList([directory], server).map(({ name }) => name);
  return [
    ...server.flatMap((mock) => listTools(mock).map((tool) => ({ ...mock, tool, expect: {} }))),
    ...tool,
  ];
}

function readJsonFile<T>(file: string, schema: z.ZodType<T>): T | undefined {
  return existsSync(file) ? validateDocument(schema, parseSuiteDocument(file, readText(file))) : undefined;
}

function readToolList(directories: string[], server: string): z.infer<typeof toolListSchema>['tools'] {
  return directories
    .flatMap((directory) => [directory, join(directory, server)])
    .flatMap((directory) => readJsonFile(join(directory, '_tools.json'), toolListSchema)?.tools ?? []);
}

/** The name of the plugin that contains `directory`. */
export function readPluginName(directory: string): string | undefined {
  const root = findPluginDirectory(directory);
  const manifestSchema = z.object({ name: z.string().optional() });
  return (
    root && (readJsonFile(join(root, '.claude-plugin/plugin.json'), manifestSchema)?.name ?? basename(root))
  );
}

/** Without `_tools.json`, any input is accepted. The fields that the mock uses are listed, for a constrained model. */
function inferParameters({ body, expect }: Mock): MockTool['parameters'] {
  const fields = [
    ...Object.keys(expect),
    ...[...body.matchAll(PATH_PLACEHOLDER)].map(([, field = '']) => field),
  ];
  const properties = fields.map((field) => {
    const [name = '', nested] = field.split('.');
    const guard = nested ? 'object' : String(expect[name]);
    return [name, TYPE_PATTERNS.has(guard) ? { type: guard, ...(guard === 'array' && { items: {} }) } : {}];
  });
  return { type: 'object', properties: Object.fromEntries(properties), additionalProperties: true };
}

/** Every file in the mock's directory that a `{{file:PATH}}` can name. */
function readMockFiles({ body, file }: Mock): Record<string, string> {
  const patterns = [...body.matchAll(RESULT_PLACEHOLDER)].flatMap(([, , path]) =>
    path
      ? path
          .trim()
          .split(/\{input\.[\w.-]+\}/)
          .map(escapePath)
          .join('*')
      : [],
  );
  const paths = patterns.flatMap((pattern) =>
    listContainedFiles(dirname(dirname(file)), pattern, dirname(file)),
  );
  return Object.fromEntries(paths.map((path) => [path, readText(join(dirname(file), path)).trimEnd()]));
}

/** A pattern that matches the values that violate `guard`: a type name, a `/regex/`, a literal or a list of literals. */
function negateGuard(guard: unknown): string {
  const [, regex, flags] = /^\/(.*)\/([ims]*)$/s.exec(typeof guard === 'string' ? guard : '') ?? [];
  if (regex) return `${flags && `(?${flags})`}(?<![^])(?![^]*?(?:${regex}))`;
  const literals = [guard].flat().map((value) => escapeRegex(String(value)));
  return `^(?!${(typeof guard === 'string' && TYPE_PATTERNS.get(guard)) || `(?:${literals.join('|')})$`})`;
}
