// Bundles the CLI and the library into shared chunks. Node spends most of a short command resolving and linking
// modules, and a bundled package need not be installed. Only `dependencies` are loaded from node_modules.
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { writeLicenses } from './licenses.js';

/** At the same depth as dist/runtime, so that PACKAGE_ROOT resolves identically from both. */
const CHUNK_DIRECTORY = 'dist/bundle';

const PATH_PLACEHOLDER = 'PATH_OF_AN_INLINED_FILE';

/** Dependencies that are loaded with `require` on a rare path, and bundled for the common one. */
const ALSO_BUNDLED = ['yaml', '@exodus/bytes'];

/** An `import` of a built-in module evaluates all its lazy getters, which loads unused code. `require` does not. */
const requireBuiltins = {
  name: 'require-builtins',
  setup(builder) {
    builder.onResolve({ filter: /^node:(fs|process|util|crypto|http)$/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'builtin' } : undefined,
    );
    builder.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

const { dependencies, optionalDependencies, peerDependencies } = JSON.parse(
  readFileSync('package.json', 'utf8'),
);

rmSync(CHUNK_DIRECTORY, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { 'cli/main': 'src/cli/main.ts', index: 'src/index.ts', vitest: 'src/vitest.ts' },
  outdir: 'dist',
  chunkNames: 'bundle/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node26',
  mainFields: ['module', 'main'],
  external: Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }).filter(
    (name) => !ALSO_BUNDLED.includes(name),
  ),
  // Identifiers are not minified, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'none',
  // Bundled CommonJS packages load built-in modules with `require`.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  define: { __filename: PATH_PLACEHOLDER, __dirname: PATH_PLACEHOLDER },
  plugins: [requireBuiltins],
  metafile: true,
});

const brokenChunk = Object.keys(metafile.outputs).find((file) =>
  readFileSync(file, 'utf8').includes(PATH_PLACEHOLDER),
);
if (brokenChunk)
  throw new Error(`A package in ${brokenChunk} reads __filename or __dirname, so it cannot be bundled.`);

writeLicenses(metafile, CHUNK_DIRECTORY);
