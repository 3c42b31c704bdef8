import { listSkills, showSkill } from '../../api/skills.ts';
import { truncateLine } from '../../runtime/text.ts';
import type { Io } from '../io.ts';
import { printDiagnostics } from '../views/diagnostics.ts';

export async function runSkillsCommand(directories: string[], flags: { json?: true }, io: Io): Promise<void> {
  const { skills, diagnostics } = await listSkills(
    { directories, skillDirectories: io.skillDirectories },
    io,
  );
  if (flags.json) return io.printJson({ skills, diagnostics });
  printDiagnostics(diagnostics, io);
  if (skills.length === 0)
    return io.print(
      'No skills found. A skill is a directory with a SKILL.md, such as .thclaws/skills/hello.',
    );
  const maxLength = Math.min(200, Math.max(40, io.columns - 40));
  const lines = skills.map(
    ({ name, scope, description }) =>
      `  ${name.padEnd(24)} — ${truncateLine(description, maxLength)} (${scope})`,
  );
  io.print(lines.join('\n'));
}

export async function runShowCommand(name: string, io: Io): Promise<void> {
  const { realPath, scope, source, diagnostics } = await showSkill(
    { name, skillDirectories: io.skillDirectories },
    io,
  );
  printDiagnostics(diagnostics, io);
  io.print(`path: ${realPath} (${scope})\n\n${source.trimEnd()}`);
}
