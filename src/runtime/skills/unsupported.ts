import { PLUGIN_ROOT, resolvePluginRoot } from './plugin-root.ts';
import type { Skill } from './skill.ts';

/** A Claude Code feature that a skill uses and that this runtime does not emulate. */
export interface UnsupportedFeature {
  line: number;
  message: string;
}

/** `Task` and `Agent` are ordinary words, so they count only in a code span, in a call or before "tool". */
const UNSUPPORTED_TOOL =
  /\b(?:TodoWrite|WebFetch|WebSearch|NotebookEdit|(?:Enter|Exit)PlanMode|Task(?:Create|Update|List|Get|Output|Stop)|mcp__[\w-]*\w)\b|\b(?:Task|Agent)(?=\**`?\s[Tt]ool\b|\()|(?<=`)(?:Task|Agent)(?=`)/g;

/** The Claude Code and MCP tools that `text` names and that this runtime does not offer. */
export function listUnsupportedTools(text: string): string[] {
  return text.match(UNSUPPORTED_TOOL) ?? [];
}

/** Reports each distinct feature once, at its first line in the skill's file. `mockNames` are the tools that cases supply. */
export function listUnsupportedFeatures(skill: Skill, mockNames: string[] = []): UnsupportedFeature[] {
  const { fields, body, bodyLine } = resolvePluginRoot(skill, 'copy');
  const linesByMessage = new Map<string, number>();
  const addFeature = (line: number, message: string): number => linesByMessage.getOrInsert(message, line);
  const [hooks, context] = [fields.get('hooks'), fields.get('context')];
  if (hooks) addFeature(hooks.line, '`hooks` is not emulated: the built-in loop runs without these hooks.');
  if (context?.value === 'fork')
    addFeature(
      context.line,
      '`context: fork` is not emulated: the built-in loop runs the skill in the main conversation.',
    );
  for (const [index, text] of body.split('\n').entries()) {
    const line = bodyLine + index;
    for (const tool of listUnsupportedTools(text)) {
      // `mcp__chat` and `mcp__chat__*` name all of a server's tools.
      if (mockNames.some((name) => `${name}__`.startsWith(`${tool.replace(/__$/, '')}__`))) continue;
      const key = tool.startsWith('mcp__') ? 'mcp' : 'tools';
      addFeature(
        line,
        `The tool ${tool} is not offered: a trial that calls it is unmeasured. Supply it with a case's \`${key}\`.`,
      );
    }
    if (text.includes(PLUGIN_ROOT))
      addFeature(
        line,
        `\${${PLUGIN_ROOT}} is replaced only with braces, and only in a plugin: a trial whose command needs it is unmeasured.`,
      );
  }
  return [...linesByMessage].map(([message, line]) => ({ line, message }));
}
