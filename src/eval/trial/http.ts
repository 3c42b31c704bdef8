import { createResponder, type HttpResponder, type HttpStubs } from '../../runtime/sandbox/http/responder.ts';
import type { SandboxFilesystem, SandboxName } from '../../runtime/sandbox/sandbox.ts';

/** Adds a server of `stubs` to `filesystem`, until `resources` is disposed of. `directory` must not be mounted. */
export async function attachHttpStubs(
  filesystem: SandboxFilesystem,
  stubs: HttpStubs,
  { backend, directory }: { backend: SandboxName; directory: string },
  resources: DisposableStack,
): Promise<HttpResponder> {
  const responder = createResponder(stubs);
  if (backend === 'virtual') {
    filesystem.respond = responder.respond;
    return responder;
  }
  const { startProxy } = await import('../../runtime/sandbox/http/proxy.ts');
  const { mounts, env, ports } = await startProxy({ stubs, ...responder }, backend, directory, resources);
  filesystem.mounts.push(...mounts);
  filesystem.env = { ...env, ...filesystem.env };
  filesystem.ports = ports;
  return responder;
}
