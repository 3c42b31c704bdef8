import type { Agent } from './agent.ts';
import type { AgentProgramName } from './names.ts';
import { CLAUDE_CODE } from './records/claude-code.ts';
import { CODEX } from './records/codex.ts';
import { GEMINI_CLI } from './records/gemini-cli.ts';
import { OPENCODE } from './records/opencode.ts';
import { PI } from './records/pi.ts';

export const AGENTS: Record<AgentProgramName, Agent> = {
  pi: PI,
  opencode: OPENCODE,
  'claude-code': CLAUDE_CODE,
  codex: CODEX,
  'gemini-cli': GEMINI_CLI,
};
