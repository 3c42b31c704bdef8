import type { AgentListing, AgentsOutput } from '../../api/agents.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import { pluralize } from '../../runtime/text.ts';
import type { Colors } from '../io.ts';
import { formatTable } from './table.ts';

const LEGEND =
  'whole, truncated: how much of the description the model sees. name: only the name. absent: not listed.';

export function renderAgents(
  { agents, missing, installedSkills }: Omit<AgentsOutput, 'exitCode'>,
  colors: Colors,
): string {
  const listed = agents.filter(({ skills }) => skills.length > 0);
  const statusRows = [
    ...agents.map((agent) => [agent.name, agent.version ?? '', describeRequest(agent)]),
    ...missing.map(({ name, hint }) => [name, 'not installed', hint]),
  ];
  const blocks = [formatTable(statusRows.map((row) => row.map(escapeTerminal)))];
  if (installedSkills === 0) blocks.push('No skills found. Name a skill, or a directory of skills.');
  if (listed.length > 0) {
    const note = `Each agent had ${pluralize(installedSkills, 'skill')}, plus its bundled ones. The result can depend on the model: set it with -m.`;
    blocks.push(renderSkillTable(listed, colors), colors.dim(`${LEGEND}\n${note}`));
  }
  return blocks.join('\n\n');
}

function describeRequest({ model, requestTokens, error = '' }: AgentListing): string {
  if (!requestTokens) return error;
  return `model ${model ?? 'unspecified'}; first request of about ${requestTokens.toLocaleString('en')} tokens`;
}

function renderSkillTable(agents: AgentListing[], colors: Colors): string {
  const rows = (agents[0]?.skills ?? []).map(({ name }, index) => [
    escapeTerminal(name),
    ...agents.map(({ skills }) => {
      const shown = skills[index]?.shown ?? '';
      return shown === 'whole' ? shown : colors.yellow(shown);
    }),
  ]);
  return formatTable([['skill', ...agents.map(({ name }) => name)].map(colors.bold), ...rows]);
}
