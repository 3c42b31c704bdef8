import { getErrorMessage, InputError } from '../../errors.ts';

export async function importEngine(): Promise<typeof import('node-llama-cpp')> {
  return import('node-llama-cpp').catch((error) => {
    throw new InputError(
      'no-engine',
      `The embedded engine is not installed (${getErrorMessage(error)}).`,
      'Install it with `npm install node-llama-cpp@3.22.3`, or name another model with -m.',
    );
  });
}
