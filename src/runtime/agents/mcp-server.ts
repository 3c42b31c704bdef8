import { createServer, type Server, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import * as z from 'zod';
import type { ToolSpec } from '../models/model.ts';
import type { ToolOutput } from '../tools/tool.ts';

export interface McpTool extends ToolSpec {
  server: string;
  /** Must not reject. */
  run(input: Record<string, unknown>): Promise<ToolOutput>;
}

const METHOD_NOT_FOUND = -32601;

const requestSchema = z.object({
  id: z.union([z.string(), z.number()]),
  method: z.string(),
  params: z
    .object({
      protocolVersion: z.string(),
      name: z.string(),
      arguments: z.record(z.string(), z.unknown()),
    })
    .partial()
    .default({}),
});

/** The stdio command that relays to `createMcpServer`'s socket. Its first line selects the server. */
export function createMcpCommand(server: string, port: number): { command: string; args: string[] } {
  const script = `exec 3<>/dev/tcp/127.0.0.1/${port}; echo "$0" >&3; /bin/cat <&3 & exec /bin/cat >&3`;
  return { command: '/usr/bin/env', args: ['-i', '/bin/bash', '--norc', '-c', script, server] };
}

/** Serves `tools` as newline-delimited JSON-RPC. It runs outside the sandbox, so commands cannot read its results. */
export function createMcpServer(tools: McpTool[]): Server {
  return createServer((socket) => {
    socket.on('error', () => socket.destroy());
    // A connection that sends invalid JSON is dropped.
    serveConnection(socket, tools).catch(() => socket.destroy());
  });
}

async function serveConnection(socket: Socket, allTools: McpTool[]): Promise<void> {
  let serverName: string | undefined;
  for await (const line of createInterface({ input: socket })) {
    if (serverName === undefined) {
      serverName = line;
      continue;
    }
    // A notification has no `id`, and gets no response.
    const request = requestSchema.safeParse(JSON.parse(line)).data;
    if (!request) continue;
    const tools = allTools.filter(({ server }) => server === serverName);
    const result = await answerRequest(request, serverName, tools);
    const body = result ? { result } : { error: { code: METHOD_NOT_FOUND, message: 'Method not found' } };
    socket.write(`${JSON.stringify({ jsonrpc: '2.0', id: request.id, ...body })}\n`);
  }
}

async function answerRequest(
  { method, params }: z.infer<typeof requestSchema>,
  name: string,
  tools: McpTool[],
): Promise<object | undefined> {
  if (method === 'ping') return {};
  if (method === 'initialize')
    return {
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name, version: '1' },
    };
  if (method === 'tools/list')
    return {
      tools: tools.map(({ name, description, parameters }) => ({
        name,
        description,
        inputSchema: parameters,
      })),
    };
  const tool = method === 'tools/call' && tools.find((candidate) => candidate.name === params.name);
  if (!tool) return undefined;
  const { text, isError = false } = await tool.run(params.arguments ?? {});
  return { content: [{ type: 'text', text }], isError };
}
