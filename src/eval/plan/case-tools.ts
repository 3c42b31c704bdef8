import { memoize } from '../../runtime/memoize.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { ASK_TOOL, askTool } from '../../runtime/tools/ask.ts';
import { createMockTool } from '../../runtime/tools/mock.ts';
import type { Tool } from '../../runtime/tools/tool.ts';
import type { Case } from '../data/case.ts';
import type { SnapshotReader } from './snapshot.ts';

/** Lists the tools that a case adds to the standard ones: its mocks, and `AskUserQuestion` if the skill or a check names it. */
export function createCaseToolLister(getSnapshot: SnapshotReader): (testCase: Case, skill: Skill) => Tool[] {
  const namesAskTool = memoize((skill: Skill) =>
    getSnapshot(skill).files.some(({ path, bytes }) => /\.md$/i.test(path) && bytes.includes(ASK_TOOL)),
  );
  return (testCase, skill) => {
    if (testCase.kind === 'trigger') return [];
    const isChecked = testCase.expect.some((check) => check.type === 'called' && check.tool === ASK_TOOL);
    return [
      ...(isChecked || namesAskTool(skill) ? [askTool] : []),
      ...(testCase.tools ?? []).map(createMockTool),
    ];
  };
}
