import type { RequestHandler } from './http/responder.ts';

/** Maps a host file or directory to the guest path at which the model sees it. */
export interface Mount {
  host: string;
  guest: string;
  writable: boolean;
  /** Set if `host` is a placeholder file or directory that masks a path that must not be read. */
  hides?: 'file' | 'directory';
}

/** A server of this process that commands reach at `127.0.0.1:port`. `listenForSandbox` creates one. */
export interface ForwardedPort {
  /** At least 1024. */
  port: number;
  /** The host's Unix socket to which bubblewrap forwards `port`. Other backends share the host's loopback. */
  socket?: string;
}

/** The files that a model's commands and file tools can access. */
export interface SandboxFilesystem {
  /** A later mount shadows an earlier one. */
  mounts: Mount[];
  /** The guest working directory of commands and file tools. */
  cwd: string;
  /** A guest directory of scripts that override the programs of the same name. */
  stubs?: string;
  /** Guest directories that follow `stubs` on PATH, in native backends. */
  path?: string[];
  /** Git variables that replace the fixed identity. */
  gitEnv?: Record<string, string>;
  /** Variables added to each command's environment. They override the defaults. */
  env?: Record<string, string>;
  /** The only servers outside the sandbox that commands can connect to. The virtual sandbox has no sockets. */
  ports?: ForwardedPort[];
  /** Answers the HTTP requests of the virtual sandbox's `curl` and Python. */
  respond?: RequestHandler;
}

/** A simple command that the shell executed, with its arguments expanded. */
export interface CommandInvocation {
  argv: string[];
  /** Any operand may match a subcommand. Set only in runs of format 1, which were scored that way. */
  anySubcommand?: true;
  /** A guest path. */
  cwd: string;
  /** Set if it can run other commands: whether those are recorded after it. */
  childrenTraced?: boolean;
  /** A wrapper, a child shell or a script ran it. */
  nested?: true;
  /** Its script does not exist or is not executable. */
  unstarted?: true;
}

export interface CommandResult {
  /** stdout and stderr combined and truncated, with guest paths only. */
  output: string;
  exitCode: number;
  timedOut: boolean;
  /** The shell's guest working directory when it exited. Absent if that is unknown, as after `exec`. */
  finalDirectory?: string;
  /** The invocations in order, excluding commands skipped after `&&` and commands inside a skill's scripts. */
  executed: CommandInvocation[];
  /** Programs that the command or one of its scripts invoked and that were not found. */
  missing: string[];
  /** Features that the command or one of its scripts used and the sandbox does not emulate, such as `sed \U`. */
  unsupported?: string[];
}

export interface CommandOptions {
  timeoutMs: number;
  /** The guest directory in which the command starts. By default the filesystem's `cwd`. */
  startDirectory?: string;
  signal?: AbortSignal;
}

export type SandboxName = 'bubblewrap' | 'sandbox-exec' | 'virtual' | 'none';

export interface Sandbox {
  name: SandboxName;
  /** Runs a Bash command line. Rejects only if `signal` is aborted or the sandbox itself fails. */
  run(command: string, filesystem: SandboxFilesystem, options: CommandOptions): Promise<CommandResult>;
}
