import { isDeepStrictEqual } from 'node:util';
import type { ConfirmCost, CostEstimate } from '../api/cost-estimate.ts';
import { InputError } from '../runtime/errors.ts';
import type { JobHandle } from './jobs.ts';

/** Asks a `cost` question, and asks again if a file changes the estimate while the question is open. */
export function createCostConfirmation(askUser: JobHandle['askUser']): ConfirmCost {
  return async (getEstimate) => {
    let accepted: CostEstimate | undefined;
    while (true) {
      const estimate = await getEstimate();
      if (!estimate || isDeepStrictEqual(estimate, accepted)) return;
      const answer = await askUser({ kind: 'cost', message: 'This run may be billed.', details: estimate });
      if (answer !== true)
        throw new InputError('declined', 'The estimate was declined, so no model was called.');
      accepted = estimate;
    }
  };
}
