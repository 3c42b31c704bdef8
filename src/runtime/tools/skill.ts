import * as z from 'zod';
import { listInlineCommands } from '../skills/inline-commands.ts';
import { type PluginLayout, resolvePluginRoot } from '../skills/plugin-root.ts';
import { filterInvocableSkills, renderSkillBody } from '../skills/prompt.ts';
import type { Skill } from '../skills/skill.ts';
import { callTool } from './call.ts';
import { defineTool } from './define-tool.ts';
import type { Tool, ToolContext, ToolOutput } from './tool.ts';

export const SKILL_TOOL = 'Skill';

/** Returns the guest path of a skill's directory. */
export type GuestDir = (skill: Skill) => string;

export interface SkillRuntime {
  guestDir: GuestDir;
  tools: Tool[];
  pluginLayout: PluginLayout;
}

/** Runs the inline commands of `original` with the Bash tool in `tools`, so that its limits and approvals apply. */
export async function invokeSkill(
  original: Skill,
  args: string,
  { guestDir, tools, pluginLayout }: SkillRuntime,
  context: ToolContext,
): Promise<ToolOutput> {
  const skill = resolvePluginRoot(original, pluginLayout);
  const inlineCommands = [];
  for (const command of listInlineCommands(skill, guestDir(skill), args)) {
    const output = await callTool({ id: '', name: 'Bash', input: { command } }, tools, {
      ...context,
      state: {},
    });
    inlineCommands.push({ command, output });
  }
  const outputs = inlineCommands.map(({ output }) => output.text);
  return {
    text: renderSkillBody(skill, guestDir(skill), args, outputs),
    effect: { type: 'skill', name: skill.name, ...(inlineCommands.length > 0 && { inlineCommands }) },
  };
}

/** Returns the Skill tool, or no tool if the model may invoke none of `skills`. */
export function createSkillTools(skills: Skill[], runtime: SkillRuntime): Tool[] {
  const byName = new Map(filterInvocableSkills(skills).map((skill) => [skill.name, skill]));
  if (byName.size === 0) return [];
  return [
    defineTool({
      name: SKILL_TOOL,
      description: "Load a skill's instructions.",
      input: z.object({ name: z.enum([...byName.keys()]) }),
      run: ({ name }, context) => invokeSkill(byName.get(name) as Skill, '', runtime, context),
    }),
  ];
}
