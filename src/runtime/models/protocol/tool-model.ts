import { InputError } from '../../errors.ts';
import type { Model, ModelRequest } from '../model.ts';
import { ModelError } from '../model-error.ts';
import { parseReplyCalls } from './calls.ts';
import { wrapWithPromptedTools } from './prompted.ts';

export const PROTOCOLS = ['native', 'json', 'text'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

export interface ProtocolOptions {
  protocol?: Protocol;
  /** Disables all prompt scaffolding and call repairs, but not the protocol. */
  plain?: boolean;
  signal?: AbortSignal;
}

/** A model that accepts tools under any protocol. `help` lists the scaffolding in use, and is stored in runs. */
export interface ToolModel extends Model {
  protocol: Protocol;
  help: string[];
}

const PROBE_SCHEMA = { type: 'object', properties: { ok: { type: 'boolean' } }, required: ['ok'] };

/** Selects `native` if the model supports tools and is not embedded, else `json`, else `text`. Unknown capabilities are probed once. */
export async function wrapWithTools(model: Model, options: ProtocolOptions = {}): Promise<ToolModel> {
  const { plain = false, signal } = options;
  const protocol = options.protocol ?? (await detectProtocol(model, signal));
  assertProtocolSupported(model, protocol);
  const help = [
    ...(protocol === 'json' ? ['constrained reply'] : []),
    ...(protocol === 'native' || plain ? [] : ['worked exchange', 'go-on line']),
    ...(plain ? [] : ['call repairs']),
  ];
  if (protocol !== 'native') return { ...wrapWithPromptedTools(model, protocol, plain), protocol, help };
  const complete: Model['complete'] = async (request) =>
    parseReplyCalls(await model.complete(request), request, { prompted: false, plain });
  return { ...model, complete, protocol, help };
}

export function assertProtocolSupported({ info }: Model, protocol: Protocol | undefined): void {
  if (protocol === 'native' ? info.tools === false : protocol === 'json' && info.schemas === false) {
    throw new InputError(
      'bad-protocol',
      `${info.id} does not support ${protocol === 'native' ? 'tools' : 'a reply schema'}, so it cannot use the ${protocol} protocol.`,
      'Omit the protocol to select the best one that the model supports.',
    );
  }
}

async function detectProtocol(model: Model, signal: AbortSignal | undefined): Promise<Protocol> {
  const probeRequest = (fields: Partial<ModelRequest>): Promise<boolean> =>
    model
      .complete({
        system: 'Be brief.',
        messages: [{ role: 'user', text: 'Ready?' }],
        tools: [],
        sampling: { maxTokens: 16 },
        signal,
        ...fields,
      })
      .then(
        () => true,
        (error) => {
          if (!(error instanceof ModelError)) throw error;
          if (error.kind === 'rejected') return false;
          // The server accepted the request, which is all that the probe tests.
          if (error.kind === 'lost-reply') return true;
          throw new InputError(error.kind, `Cannot use ${model.info.id}: ${error.message}`);
        },
      );
  // The embedded models are small, and need the constrained reply and its scaffolding.
  if (model.info.provider === 'local') return 'json';
  const tool = { name: 'Ready', description: 'Say that you are ready.', parameters: PROBE_SCHEMA };
  if (model.info.tools ?? (await probeRequest({ tools: [tool] }))) return 'native';
  return (model.info.schemas ?? (await probeRequest({ schema: PROBE_SCHEMA }))) ? 'json' : 'text';
}
