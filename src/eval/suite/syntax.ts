import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import Papa from 'papaparse';
import {
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  visit,
  Document as YamlDocument,
} from 'yaml';
import * as z from 'zod';
import { getErrorMessage } from '../../runtime/errors.ts';
import { parseJson } from '../../runtime/json.ts';
import { exceedsNestingLimit, MAX_NESTING_DEPTH, NESTING_LIMIT_MESSAGE } from '../../runtime/nesting.ts';
import { createSuiteError, type ParsedDocument, type ValuePath } from './document.ts';

/** Allows every case of a large suite to alias one list of checks, but not exponential alias expansion. */
const MAX_ALIASES = 10_000;

export const isYamlFile = (file: string): boolean => /\.ya?ml$/i.test(file);

/** The extension of `file` selects only the syntax. The suite format is detected from the parsed value. */
export function parseSuiteDocument(file: string, text: string): ParsedDocument {
  if (!text.trim()) throw createSuiteError(file, 1, 'This file is empty.');
  if (/^\s*```/.test(text))
    throw createSuiteError(file, 1, 'This file starts with a Markdown code fence.', 'Remove the ``` lines.');
  if (/\.[ct]sv$/i.test(file)) return parseTable(file, text);
  if (/\.(jsonl|ndjson)$/i.test(file) && !/^\s*\[/.test(text)) return parseJsonLines(file, text);
  return /\.(json[lc]?|ndjson)$/i.test(file) ? parseJsonFile(file, text) : parseYaml(file, text);
}

function createLineLookup(text: string): (offset: number) => number {
  const counter = new LineCounter();
  counter.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) counter.addNewLine(index + 1);
  return (offset) => counter.linePos(offset).line;
}

export function parseYaml(file: string, text: string): ParsedDocument {
  const offsetToLine = createLineLookup(text);
  const createError = (offset: number | undefined, message: string, hint?: string) =>
    createSuiteError(file, offsetToLine(offset ?? 0), message, hint);
  const options = { merge: true, prettyErrors: false, logLevel: 'error' } as const;
  const [firstDocument, secondDocument] = parseAllDocuments(text, options).filter(
    ({ contents, errors }) => errors.length > 0 || !(isScalar(contents) && contents.source === ''),
  );
  const document: YamlDocument = firstDocument ?? new YamlDocument(null);
  const [error] = document.errors;
  if (error?.code === 'RESOURCE_EXHAUSTION') throw createError(error.pos[0], NESTING_LIMIT_MESSAGE);
  if (error) {
    const hint = text.includes(':\u00A0')
      ? 'A colon is followed by a no-break space (U+00A0). Replace it with an ordinary space.'
      : 'Indent with spaces, and quote any text that contains ": " or starts with a symbol.';
    throw createError(error.pos[0], error.message, hint);
  }
  if (secondDocument)
    throw createError(
      secondDocument.range[0],
      'A second YAML document starts here.',
      'Move it to its own file.',
    );
  const anchors = new Set<string | undefined>();
  visit(document, {
    Collection(_, node, ancestors) {
      anchors.add(node.anchor);
      if (ancestors.filter(isCollection).length >= MAX_NESTING_DEPTH)
        throw createError(node.range?.[0], NESTING_LIMIT_MESSAGE);
    },
    Alias(_, node) {
      if (anchors.has(node.source)) return;
      throw createError(node.range?.[0], `*${node.source} is an undefined alias. If it is text, quote it.`);
    },
    Scalar(key, node, ancestors) {
      anchors.add(node.anchor);
      if (key === 'key' || node.type !== 'PLAIN' || node.value === null || !node.range) return;
      // Preserves the source text: YAML would parse `1.10` as 1.1, and truncate `Fix bug #12` at the "#".
      const [comment = ''] = /^[ \t]+#[^\s#].*/.exec(text.slice(node.range[1], node.range[2])) ?? [];
      const rawText = typeof node.value === 'string' ? node.value + comment.trimEnd() : node.source;
      if (rawText === String(node.value)) return;
      const isJsonValue = (parent: unknown): boolean =>
        isPair(parent) &&
        (/^(reply_|json_)?schema$/.test(String(parent.key)) ||
          (/^(input|result|json)$/.test(String(parent.key)) &&
            (isCollection(parent.value) || String(parent.key) === 'json') &&
            typeof node.value !== 'string'));
      if (!ancestors.some(isJsonValue)) node.value = rawText;
    },
  });

  function getLine(path: ValuePath): number {
    let node: unknown = document.contents;
    let offset = 0;
    for (const segment of path) {
      const pair = isMap(node)
        ? node.items.find(({ key }) => isScalar(key) && String(key.value) === segment)
        : undefined;
      // A single item is accepted in place of a list, so index 0 may refer to the node itself.
      if (isSeq(node)) node = node.items[segment as number];
      else if (segment !== 0) node = pair?.value;
      const marker = pair?.key ?? node;
      if (isNode(marker)) offset = marker.range?.[0] ?? offset;
    }
    return offsetToLine(offset);
  }

  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (cause) {
    throw createSuiteError(file, 1, getErrorMessage(cause));
  }
  // Aliases add depth, and can form a cycle.
  if (exceedsNestingLimit(value)) throw createSuiteError(file, 1, NESTING_LIMIT_MESSAGE);
  return { file, value, getLine };
}

function parseJsonFile(file: string, text: string): ParsedDocument {
  const value = parseJson(text, z.unknown(), { file, code: 'bad-suite' });
  const offsetToLine = createLineLookup(text);
  let tree: Node | undefined;

  function getLine(path: ValuePath): number {
    tree ??= parseTree(text);
    const node = tree && findNodeAtLocation(tree, path as (string | number)[]);
    if (node) return offsetToLine(node.offset);
    return path.length > 0 ? getLine(path.slice(0, -1)) : 1;
  }
  return { file, value, getLine };
}

function parseJsonLines(file: string, text: string): ParsedDocument {
  const value = text.split('\n').map((line, index) => {
    try {
      return line.trim() ? JSON.parse(line) : null;
    } catch (cause) {
      const message = `This is not valid JSON: ${getErrorMessage(cause)}`;
      throw createSuiteError(file, index + 1, message, 'Write each case as one object on one line.');
    }
  });
  const tooDeepIndex = value.findIndex((row) => exceedsNestingLimit(row));
  if (tooDeepIndex >= 0) throw createSuiteError(file, tooDeepIndex + 1, NESTING_LIMIT_MESSAGE);
  return { file, value, getLine: ([index = 0]) => Number(index) + 1 };
}

const HEADER_PATTERN =
  /^(?:.*[,;\t|])? *"? *(?:query|prompt|question|should[ _-]?(?:trigger|fire)) *"? *(?:[,;\t|]|$)/im;
const HEADER_HINT = 'Name the columns "prompt" and "should_trigger".';

/** Parses each row into an object keyed by the header. Lines above the header and empty cells are omitted. */
function parseTable(file: string, text: string): ParsedDocument {
  const start = HEADER_PATTERN.exec(text)?.index;
  if (start === undefined) throw createSuiteError(file, 1, 'There is no header row.', HEADER_HINT);
  const offsetToLine = createLineLookup(text);
  const rows: { cells: string[]; line: number; error?: string }[] = [];
  Papa.parse<string[]>(text.slice(start), {
    skipEmptyLines: 'greedy',
    step({ data: cells, errors, meta }) {
      const error = errors.find(({ type }) => type === 'Quotes')?.message;
      const newlineCount = cells.join('').split('\n').length - 1;
      rows.push({ cells, error, line: offsetToLine(start + meta.cursor - (error ? 0 : 1)) - newlineCount });
    },
  });
  const columnNames = rows.shift()?.cells ?? [];
  const value = rows.map(({ cells, line, error }) => {
    if (error || cells.slice(columnNames.length).some((cell) => cell.trim())) {
      const hint = 'Double-quote any cell that contains the separator, and double the quotes inside it.';
      throw createSuiteError(file, line, `${error ?? 'This row has more cells than the header'}.`, hint);
    }
    return Object.fromEntries(columnNames.map((name, index) => [name, cells[index]?.trim() || undefined]));
  });
  return { file, value, getLine: ([index = 0]) => rows[Number(index)]?.line ?? offsetToLine(start) };
}
