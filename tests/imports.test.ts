import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';

const SOURCE_DIRECTORY = join(import.meta.dirname, '../src');

/** A file may import only from its own layer and from later ones. A file belongs to the first prefix that it has. */
const LAYERS = [
  ...['index.ts', 'vitest', 'cli/', 'ui/', 'server/', 'api/', 'authoring/', 'eval/evaluate.ts'],
  ...[
    'report',
    'compare',
    'judge',
    'trial',
    'plan',
    'store',
    'suite',
    'score',
    'checks',
    'data',
    'instructions',
    'stats',
  ].map((name) => `eval/${name}/`),
  'runtime/',
];
const IMPORT = /^(?:import|export)( type)? [^;]*?from '([^']+)'|^import '([^']+)'|\bimport\('([^']+)'\)/gm;

const files = globSync('**/*.{ts,tsx}', { cwd: SOURCE_DIRECTORY });
const imports = files.flatMap((file) =>
  [...readFileSync(join(SOURCE_DIRECTORY, file), 'utf8').matchAll(IMPORT)].map(([, isType, ...groups]) => {
    const specifier = groups.find(Boolean);
    const isRelative = specifier.startsWith('.');
    return {
      file,
      isType,
      isRelative,
      target: isRelative ? posix.join(posix.dirname(file), specifier) : specifier,
    };
  }),
);
const localImports = imports.filter(({ isRelative }) => isRelative);
const getLayerIndex = (file) => LAYERS.findIndex((prefix) => file.startsWith(prefix));
const formatImports = (list) => list.map(({ file, target }) => `${file} → ${target}`);

test('every source file is in a layer, and imports only from that layer or a lower one', () => {
  expect(localImports.length).toBeGreaterThan(files.length);
  expect(files.filter((file) => getLayerIndex(file) < 0)).toEqual([]);
  expect(
    formatImports(localImports.filter(({ file, target }) => getLayerIndex(target) < getLayerIndex(file))),
  ).toEqual([]);
});

test('no import, of types or of values, closes a cycle', () => {
  const importsByFile = Map.groupBy(localImports, ({ file }) => file);
  const visited = new Set();
  function findCycles(file, path) {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file].join(' → ')];
    if (visited.has(file)) return [];
    visited.add(file);
    return (importsByFile.get(file) ?? []).flatMap(({ target }) => findCycles(target, [...path, file]));
  }
  expect(files.flatMap((file) => findCycles(file, []))).toEqual([]);
});

test('ui/ imports only its libraries, types and number formatting', () => {
  const isAllowed = ({ isType, target }) =>
    isType ||
    /^(ui\/|preact|@?codemirror|@lezer\/|markdown-it$|diff$|pretty-bytes$|yaml$|eval\/data\/number-format\.ts$)/.test(
      target,
    );
  expect(formatImports(imports.filter((entry) => entry.file.startsWith('ui/') && !isAllowed(entry)))).toEqual(
    [],
  );
});
