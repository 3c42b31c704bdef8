import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { arch, platform } from 'node:os';
import { join } from 'node:path';
import type { Ecosystem } from './specifiers.ts';

/** Runs a program on the host in the staging directory, and returns its stdout. */
export type RunInstaller = (program: string, args: string[], env?: Record<string, string>) => Promise<string>;

interface Installer {
  /** The argv that prints the sandbox's interpreter, then a line that identifies its binary interface. */
  probe: string[];
  /** The subdirectory of an installation that is mounted. */
  subdirectory: string;
  /** Installs into `subdirectory` of `directory`, and runs no package code. Returns the resolved versions. */
  install(specifiers: string[], directory: string, run: RunInstaller, interpreter: string): Promise<string[]>;
}

/**
 * `--only-binary` does not apply to a dependency that a wheel names by URL. pip builds such a dependency in a
 * subprocess, so the audit hook denies every subprocess but the credential helper.
 */
const PIP_LAUNCHER = `import os, runpy, sys
def deny_subprocess(event, args):
    if event == "subprocess.Popen" and os.path.basename(args[0]) != "keyring":
        raise PermissionError("only wheels are installed, and a dependency needs a build")
sys.addaudithook(deny_subprocess)
runpy.run_module("pip", run_name="__main__", alter_sys=True)`;

const PIP_OPTIONS =
  '--only-binary=:all: --no-compile --no-user --no-input --disable-pip-version-check --quiet';
/** A git dependency runs its `prepare` script, and a local one would copy the host's files. */
const NPM_OPTIONS = `--ignore-scripts --allow-git=none --allow-file=none --allow-directory=none --no-audit --no-fund
  --no-update-notifier --no-global --no-workspaces --save --package-lock --lockfile-version=3 --bin-links --install-strategy=hoisted`;

export const INSTALLERS: Record<Ecosystem, Installer> = {
  python: {
    probe: [
      'python3',
      '-I',
      '-c',
      'import sys, sysconfig; print(sys.executable); print(sys.version, sysconfig.get_platform())',
    ],
    subdirectory: 'python',
    async install(specifiers, directory, run, interpreter) {
      const target = join(directory, 'python');
      const args = [
        '-c',
        PIP_LAUNCHER,
        'install',
        ...PIP_OPTIONS.split(' '),
        '--target',
        target,
        '--',
        ...specifiers,
      ];
      await run(interpreter, args, { PIP_REQUIRE_VIRTUALENV: '0' });
      const distributions = readdirSync(target).filter((name) => name.endsWith('.dist-info'));
      // It records a download URL, which can name a private index.
      for (const name of distributions) rmSync(join(target, name, 'direct_url.json'), { force: true });
      return distributions.map((name) => name.replace(/-(.*)\.dist-info$/, '==$1'));
    },
  },
  npm: {
    probe: ['node', '-p', `'node\\n${platform()} ${arch()} ' + process.versions.modules`],
    subdirectory: 'node_modules',
    async install(specifiers, directory, run) {
      writeFileSync(join(directory, 'package.json'), '{}');
      mkdirSync(join(directory, 'node_modules'));
      await run('npm', ['install', ...NPM_OPTIONS.split(/\s+/), '--', ...specifiers]);
      const lock = JSON.parse(readFileSync(join(directory, 'package-lock.json'), 'utf8'));
      // Both lock files record the registry's URL.
      for (const path of ['package-lock.json', 'node_modules/.package-lock.json'])
        rmSync(join(directory, path), { force: true });
      return Object.entries<{ version: string }>(lock.packages).flatMap(([path, { version }]) =>
        path ? `${path.split('node_modules/').at(-1)}@${version}` : [],
      );
    },
  },
};
