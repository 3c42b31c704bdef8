import { once } from 'node:events';
import { join } from 'node:path';
import { type GatewayOptions, startGateway } from '../gateway/gateway.ts';
import { openShortPath } from '../sandbox/ports.ts';
import type { ForwardedPort } from '../sandbox/sandbox.ts';
import { createMcpServer, type McpTool } from './mcp-server.ts';

/** Above the ephemeral range, and unlike any development server's default. */
export const GATEWAY_PORT = 61_701;
export const MCP_PORT = 61_702;

export interface AgentServers extends AsyncDisposable {
  ports: ForwardedPort[];
  /** The gateway's `ended`. */
  ended: Promise<void>;
}

/** Starts the gateway, and an MCP server if there are `mcpTools`, on sockets in `directory`. */
export async function startAgentServers(
  directory: string,
  mcpTools: McpTool[],
  onRequest: GatewayOptions['onRequest'],
): Promise<AgentServers> {
  await using resources = new AsyncDisposableStack();
  const shortDirectory = openShortPath(directory, resources);
  const gateway = await startGateway({ socketPath: join(shortDirectory, 'gateway'), onRequest });
  resources.defer(() => gateway.close());
  const ports = [{ port: GATEWAY_PORT, socket: join(directory, 'gateway') }];
  if (mcpTools.length > 0) {
    await once(resources.use(createMcpServer(mcpTools)).listen(join(shortDirectory, 'mcp')), 'listening');
    ports.push({ port: MCP_PORT, socket: join(directory, 'mcp') });
  }
  const owned = resources.move();
  return { ports, ended: gateway.ended, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}
