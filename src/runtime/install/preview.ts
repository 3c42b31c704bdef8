import { InputError } from '../errors.ts';
import { redactUrl } from '../redact.ts';
import type { Skill } from '../skills/skill.ts';
import { type BundleSkill, omitAgentCopies } from './bundle.ts';
import { withSourceTree } from './fetch.ts';
import { resolveRequest, type Selection, selectSkills } from './selection.ts';
import type { InstallContext } from './store.ts';
import { type SkillFile, unpackSkills } from './unpack.ts';

export type SourcePreview = Selection & { location: string; commit?: string };

/** The skills that `installSource` would install. Writes nothing. */
export async function previewSource(
  specifier: string,
  skillNames: string[],
  context: InstallContext,
): Promise<SourcePreview> {
  const request = await resolveRequest(specifier, skillNames, context);
  return withSourceTree(request.source, context, async (tree) => ({
    location: redactUrl(tree.source.location),
    commit: tree.commit,
    ...(await selectSkills(tree, request, context)),
  }));
}

/** As `previewSource`, with the files that each skill would get. */
export async function previewSourceFiles(
  specifier: string,
  context: InstallContext,
): Promise<Omit<SourcePreview, 'skills'> & { skills: (BundleSkill & { files: SkillFile[] })[] }> {
  const request = await resolveRequest(specifier, [], context);
  return withSourceTree(request.source, context, async (tree) => {
    const selection = await selectSkills(tree, request, context);
    const skills = omitAgentCopies(selection.skills);
    const unpacked = await unpackSkills(
      tree,
      skills.map(({ subpath }) => subpath),
      context,
    );
    return {
      location: redactUrl(tree.source.location),
      commit: tree.commit,
      internalNames: selection.internalNames,
      skills: skills.map((skill, index) => ({ ...skill, files: unpacked[index]?.files ?? [] })),
    };
  });
}

/** The parsed skills of `previewSource`. Their paths are not on disk. Throws if there is none. */
export async function readSourceSkills(specifier: string, context: InstallContext): Promise<Skill[]> {
  const { skills, location } = await previewSource(specifier, [], context);
  if (skills.length === 0) throw new InputError('no-skill', `${location} has only internal skills.`);
  return skills.map(({ skill, directoryName }) => {
    if (skill.source) return skill;
    const message = `'${directoryName}' has a SKILL.md that is empty, or a broken symbolic link.`;
    throw new InputError('bad-source', message);
  });
}
