import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startHttpServer } from './server.ts';
import { createTempDirectory } from './temp-directory.ts';

const REGISTRY_TOKEN = 'fake-registry-token';

/** Writes a wheel with the module `name` and the executable `NAME-cli` into `directory`. */
export function writeWheel(directory, name, version, requirement?) {
  const info = `${name}-${version}.dist-info`;
  const cwd = createTempDirectory({
    [`${name}.py`]: `VERSION = "${version}"\ndef main(): print("${name}", VERSION)\n`,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n${requirement ? `Requires-Dist: ${requirement}\n` : ''}`,
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/entry_points.txt`]: `[console_scripts]\n${name}-cli = ${name}:main\n`,
    [`${info}/RECORD`]: '',
  });
  const wheel = join(directory, `${name}-${version}-py3-none-any.whl`);
  execFileSync('python3', ['-m', 'zipfile', '-c', wheel, `${name}.py`, info], { cwd });
}

/** Writes `files` under `root` as a gzipped tar archive, and returns its path. */
export function writeArchive(path, root, files) {
  const entries = Object.entries(files).map(([name, text]) => [`${root}/${name}`, text]);
  execFileSync('tar', ['czf', path, root], { cwd: createTempDirectory(Object.fromEntries(entries)) });
  return path;
}

/**
 * Starts a loopback npm registry that requires a token and has `greeter`, whose install script creates `markerPath`.
 * Returns the user's configuration of npm and pip, by path in the home directory, and pip's wheel directory.
 */
export async function startRegistries(markerPath) {
  const wheelDirectory = createTempDirectory();
  const manifest = {
    ...{ name: 'greeter', version: '1.2.0', bin: { greeter: 'cli.js' } },
    scripts: { postinstall: `touch ${markerPath}` },
  };
  const archive = writeArchive(join(createTempDirectory(), 'greeter.tgz'), 'package', {
    'package.json': JSON.stringify(manifest),
    'index.js': "module.exports = 'hello';",
    'cli.js': "#!/usr/bin/env node\nconsole.log('greeter', require('./index.js'));",
  });
  const { url, requests } = await startHttpServer(({ path, headers }, response) => {
    if (headers.authorization !== `Bearer ${REGISTRY_TOKEN}`) return { status: 401, json: {} };
    if (path.endsWith('.tgz')) return void response.end(readFileSync(archive));
    if (path !== '/greeter') return { status: 404, json: {} };
    const versions = { '1.2.0': { ...manifest, dist: { tarball: `${url}/greeter/-/greeter-1.2.0.tgz` } } };
    return { json: { name: 'greeter', 'dist-tags': { latest: '1.2.0' }, versions } };
  });
  const homeFiles = {
    '.home/.npmrc': `registry=${url}/\n${url.slice('http:'.length)}/:_authToken=${REGISTRY_TOKEN}\n`,
    '.home/.config/pip/pip.conf': `[global]\nno-index = true\nfind-links = ${wheelDirectory}\n`,
  };
  return { url, requests, wheelDirectory, homeFiles };
}
