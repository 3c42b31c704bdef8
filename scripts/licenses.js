import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Writes LICENSES.txt to `outputDirectory`, with the notice of each package in esbuild's `metafile`. */
export function writeLicenses(metafile, outputDirectory) {
  const packages = Object.values(metafile.outputs)
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  writeFileSync(
    join(outputDirectory, 'LICENSES.txt'),
    [...new Set(packages)].sort().map(formatLicense).join('\n\n'),
  );
}

/** For a package without a licence file, the notice is built from the `license` and `author` fields. */
function formatLicense(directory) {
  const { name, version, license, author } = JSON.parse(
    readFileSync(join(directory, 'package.json'), 'utf8'),
  );
  const texts = readdirSync(directory)
    .filter((file) => /^(licen[cs]e|notice)/i.test(file))
    .map((file) => readFileSync(join(directory, file), 'utf8').trim());
  const notice = texts.join('\n\n') || `Copyright (c) ${author.name ?? author}. ${license} License.`;
  return `==== ${name} ${version} (${license}) ====\n\n${notice}`;
}
