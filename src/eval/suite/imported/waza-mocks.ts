import * as z from 'zod';
import type { Stub } from '../../data/case.ts';
import type { CaseInputs } from '../draft.ts';
import { createMockTools, mcpSchema } from '../mock-tools.ts';
import { countSchema, textSchema } from '../values.ts';

// Converts waza's `command_mocks` and `mcp_mocks`. These schemas accept only what a stub or a mock tool can express.

const commandMocksSchema = z.array(
  z.strictObject({
    name: z.string().regex(/^\w[\w.-]*$/),
    responses: z.array(
      z.strictObject({
        args: z.array(textSchema.pipe(z.string().regex(/^\S+$/))),
        stdout: z.unknown().optional(),
        stderr: textSchema.optional(),
        exit_code: countSchema.optional(),
      }),
    ),
  }),
);

const mcpToolSchema = z.strictObject({
  description: textSchema.optional(),
  input_schema: z.unknown().optional(),
  responses: z.tuple([z.strictObject({ return: z.unknown().optional(), error: textSchema.optional() })]),
});
const mcpMocksSchema = z.array(
  z.strictObject({ name: z.string(), tools: z.record(z.string(), mcpToolSchema) }),
);

export function convertCommandMocks(mocks: unknown): Pick<CaseInputs, 'stubs' | 'problem'> {
  const { data } = commandMocksSchema.safeParse(mocks ?? []);
  if (!data)
    return { problem: 'command_mocks supports only literal args, with stdout, stderr and exit_code' };
  const stubs = data.flatMap(({ name, responses }): [string, Stub][] => [
    [name, { stderr: `${name}: no mock response matches these arguments`, exit: 1 }],
    // The first of several responses with the same arguments applies.
    ...responses
      .toReversed()
      .map(({ args, stdout, stderr, exit_code: exit }): [string, Stub] => [
        [name, ...args].join(' '),
        { stdout: typeof stdout === 'string' ? stdout : JSON.stringify(stdout), stderr, exit },
      ]),
  ]);
  return { stubs: Object.fromEntries(stubs) };
}

export function convertMcpMocks(mocks: unknown): Pick<CaseInputs, 'tools' | 'problem'> {
  const servers = mcpMocksSchema.safeParse(mocks ?? []).data?.map(({ name, tools }) => {
    const entries = Object.entries(tools).map(
      ([toolName, { description, input_schema: input, responses }]) => {
        const [{ error, return: value }] = responses;
        const result = [error ? { error } : value];
        return [
          toolName,
          { result, ...(description && { description }), ...(input !== undefined && { input }) },
        ];
      },
    );
    return [name, Object.fromEntries(entries)];
  });
  const mcp = servers && mcpSchema.safeParse(Object.fromEntries(servers)).data;
  if (!mcp) return { problem: 'mcp_mocks supports only inline tools with one unconditional response' };
  return servers.length > 0 ? { tools: createMockTools({ mcp }) } : {};
}
