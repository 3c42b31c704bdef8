import { basename } from 'node:path';
import type { OperationContext } from '../eval/data/context.ts';
import { getRunnerIdentity } from '../eval/data/runner-id.ts';
import { readLabels } from '../eval/store/labels.ts';
import { listRuns, resolveReportsDirectory } from '../eval/store/list.ts';
import { readHeaders } from '../eval/store/read.ts';
import { createSkillIndex } from '../eval/suite/skill-index.ts';
import { InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import { readConfig } from './config.ts';

const MODEL_ALIASES = ['local', 'local:1.7b', 'local:2b', 'local:3b', 'sonnet', 'opus', 'haiku'];
const RECENT_RUN_COUNT = 10;

/** The names that commands accept in this project, for completion. It contacts no server. */
export async function listProjectNames(
  { reports }: { reports?: string },
  { host }: Pick<OperationContext, 'host'>,
): Promise<Record<'skills' | 'models' | 'runs' | 'labels', string[]>> {
  const skillIndex = createSkillIndex(host);
  const skills = [...skillIndex.listProjectSkills(), ...(await skillIndex.listInstalledSkills())];
  const runDirectories = listRuns(resolveReportsDirectory(host, reports));
  const recentModels = readHeaders(runDirectories.slice(0, RECENT_RUN_COUNT)).flatMap(({ header }) =>
    header.models.map((record) => getRunnerIdentity(record).model),
  );
  return {
    skills: [...new Set(skills.map(({ name }) => name))],
    models: [...new Set([...listConfiguredModels(host), ...recentModels, ...MODEL_ALIASES])],
    runs: runDirectories.map((directory) => basename(directory)),
    labels: runDirectories.flatMap(readLabels),
  };
}

/** The commands that use an invalid configuration report it. */
function listConfiguredModels(host: Host): string[] {
  try {
    return readConfig(host).models ?? [];
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}
