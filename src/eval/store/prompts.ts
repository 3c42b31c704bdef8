import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { InputError } from '../../runtime/errors.ts';
import { writeFileAtomically } from '../../runtime/files/write.ts';
import { PROMPTS_FILE } from './layout.ts';

const promptSchema = z.object({
  system: z.string(),
  /** The few-shot examples between the system prompt and the case's prompt. */
  examples: z.array(z.object({ role: z.string(), text: z.string() })),
  /** Empty under a prompted protocol, which describes the tools in `system`. */
  tools: z.array(z.looseObject({ name: z.string(), description: z.string() })),
  /** Appended to each tool result. */
  continuation: z.string().optional(),
});

const storedPromptsSchema = z.array(z.object({ keys: z.array(z.string()), prompt: promptSchema }));

/** What the built-in loop sends in addition to a trial's messages. */
export type SentPrompt = z.infer<typeof promptSchema>;
/** A prompt, with the keys of the trials that use it. */
export type StoredPrompt = z.infer<typeof storedPromptsSchema>[number];

export function writePrompts(runDirectory: string, prompts: StoredPrompt[]): void {
  if (prompts.length > 0) writeFileAtomically(join(runDirectory, PROMPTS_FILE), JSON.stringify(prompts));
}

/** Returns an empty list if the run stores no prompt. */
export function readPrompts(runDirectory: string): StoredPrompt[] {
  const file = join(runDirectory, PROMPTS_FILE);
  if (!existsSync(file)) return [];
  try {
    return storedPromptsSchema.parse(JSON.parse(readFileSync(file, 'utf8').trim()));
  } catch {
    throw new InputError('bad-run', `${file} is unreadable or corrupt.`, 'Restore the file, or delete it.');
  }
}
