// Bundles ui/ into dist/page, which each HTML report inlines, and into dist/workbench, which `skillgauge ui` serves.
// An import of a Node module fails the build.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';
import { writeLicenses } from './licenses.js';

const WORKBENCH_DIRECTORY = 'dist/workbench';
const options = {
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome123', 'firefox121', 'safari17.5'],
};

await build({
  ...options,
  entryPoints: ['./src/ui/main.tsx'],
  outdir: 'dist/page',
  banner: { js: '/*! Includes Preact, (c) Jason Miller, MIT License */' },
});

rmSync(WORKBENCH_DIRECTORY, { recursive: true, force: true });
const { metafile } = await build({
  ...options,
  entryPoints: ['./src/ui/workbench/main.tsx'],
  outdir: WORKBENCH_DIRECTORY,
  splitting: true,
  legalComments: 'none',
  metafile: true,
});
writeLicenses(metafile, WORKBENCH_DIRECTORY);
