import { type ShowInput, showTrial } from '../../api/show.ts';
import { runOperation } from '../context.ts';
import type { Io } from '../io.ts';
import { renderTrial } from '../views/trial.ts';

export async function runShowTrialCommand(flags: ShowInput & { json?: boolean }, io: Io): Promise<void> {
  const output = await runOperation(showTrial, flags, io);
  if (flags.json) return io.printJson(output);
  io.printStyled(renderTrial(output, io.colors));
  if (output.matchCount > 1)
    io.printStderr(
      `\nThis is one of ${output.matchCount} matching trials. Select another with --case, --skill, -m or --repeat.`,
    );
}
