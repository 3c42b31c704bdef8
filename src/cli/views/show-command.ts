import { basename, dirname } from 'node:path';
import { quote } from 'shell-quote';
import type { Run } from '../../eval/data/run.ts';
import { getRunnerIdentity } from '../../eval/data/runner-id.ts';
import { resolveReportsDirectory } from '../../eval/store/list.ts';
import type { Io } from '../io.ts';
import { formatDisplayPath } from './diagnostics.ts';

/** `model` is the `id` of a `ModelRecord`. */
export type ShowCommandFormatter = (subject: { skill: string; model: string; caseId?: string }) => string;

const SHORT_ID_LENGTH = 8;

/** The formatted command omits each flag that has only one possible value in `run`. */
export function createShowCommandFormatter(run: Run, directory: string, io: Io): ShowCommandFormatter {
  const isInDefaultDirectory = dirname(directory) === resolveReportsDirectory(io.host);
  const reference = isInDefaultDirectory ? basename(directory) : formatDisplayPath(directory, io);
  const hasSeveralSkills = Object.keys(run.skills).length > 1;
  return ({ skill, model: runnerId, caseId }) => {
    const { model, agent } = getRunnerIdentity(
      run.models.find(({ id }) => id === runnerId) ?? { id: runnerId },
    );
    const words = [
      reference,
      ...(caseId ? [caseId.includes('-') ? caseId : caseId.slice(0, SHORT_ID_LENGTH)] : []),
      ...(hasSeveralSkills ? ['--skill', skill] : []),
      ...(run.models.length > 1 ? ['-m', model, ...(agent ? ['--agent', agent] : [])] : []),
    ];
    return `skillgauge show ${words.map((word) => (/^[\w./:-]+$/.test(word) ? word : quote([word]))).join(' ')}`;
  };
}
