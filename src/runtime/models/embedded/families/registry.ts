import type { GgufMetadata } from 'node-llama-cpp';
import type { ModelFamily } from './family.ts';
import { GENERIC_FAMILY } from './generic.ts';
import { GRANITE_FAMILY } from './granite.ts';
import { SMOLLM2_FAMILY } from './smollm2.ts';
import { SMOLLM3_FAMILY } from './smollm3.ts';

/** In order of precedence. The last family matches any model. */
export const MODEL_FAMILIES: ModelFamily[] = [GRANITE_FAMILY, SMOLLM2_FAMILY, SMOLLM3_FAMILY, GENERIC_FAMILY];

export const selectFamily = (metadata: GgufMetadata): ModelFamily =>
  MODEL_FAMILIES.find((family) => family.matchesMetadata(metadata)) as ModelFamily;
