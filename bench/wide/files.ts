import { createHash } from 'node:crypto';
import { stringify } from 'yaml';
import { createArray } from './words.ts';

export const STEPS = ['check', 'build', 'send'];
const ASSET_BYTES = 40_000;

/** Generators for the section types of published skills, including their typical `lint` findings. */
const SECTIONS = [
  (words) => createArray(3, words.paragraph).join('\n\n'),
  (words) => createArray(6, () => `- **${words.thing()}**: ${words.sentence()}`).join('\n'),
  (words) => createArray(3, () => `- You may want to ${words.task()}.\n  - ${words.sentence()}`).join('\n'),
  (words) =>
    [
      '| Field | Meaning |',
      '|---|---|',
      ...createArray(6, () => `| \`${words.name()}\` | ${words.task()} |`),
    ].join('\n'),
  (words) =>
    `For example:\n\n\`\`\`bash\n${createArray(4, () => `git log --grep "${words.thing()}" | head`).join('\n')}\n\`\`\``,
  (words) => `${words.paragraph()} See [the notes](references/0.md), or try \`npm run ${words.name()}\`.`,
];

/** Returns a skill's files by path. `size` is its number of sections, and of files other than scripts. */
export function generateSkillFiles(name, { size, output }, words) {
  const steps = STEPS.map(
    (step, index) => `${index + 1}. Run \`{skill_dir}/scripts/${step}.sh\` to ${words.task()}.`,
  );
  const source = [
    // The colon is not quoted, so that `lint --fix` has work.
    `---\nname: ${name}\ndescription: Helps to ${words.task()}. Use when: asked to ${words.task()}, or to ${words.task()}\n---`,
    `# ${name}\n\n${words.paragraph()}`,
    `${steps.join('\n')}\n4. Tell the user the result.\n\nIf a step fails, stop and say which.`,
    ...createArray(size, () => `## The ${words.thing()}\n\n${words.pick(SECTIONS)(words)}`),
  ];
  const generateScript = () =>
    `#!/bin/sh\ncat <<END\n${createArray(output, words.sentence).join('\n')}\nEND\n`;
  const generateReference = (index) => [`references/${index}.md`, `${words.paragraph()}\n\n`.repeat(20)];
  const generateAsset = (index) => [
    `assets/${index}.png`,
    createHash('shake256', { outputLength: ASSET_BYTES }).update(words.task()).digest(),
  ];
  return {
    'SKILL.md': `${source.join('\n\n')}\n`,
    ...Object.fromEntries(STEPS.map((step) => [`scripts/${step}.sh`, generateScript()])),
    ...Object.fromEntries(
      createArray(size, (index) => (index % 4 === 3 ? generateAsset : generateReference)(index)),
    ),
  };
}

/** A prompt that should trigger a skill ends with the skill's name, which the fake model matches. */
export function generateSuite(name, { cases }, words) {
  // Only the first skill's prompts have this word, so that `tune` finds it as a keyword.
  const keyword = name.endsWith('-0') ? 'urgently ' : '';
  const generateFollowCase = (index) => ({
    prompt: `Please ${words.task()}`,
    files: { 'notes.md': words.paragraph() },
    ...(index % 2 === 0
      ? { expect: [{ steps: '1-3' }, { reply_contains: 'Done' }] }
      : { stubs: { 'scripts/build.sh': { exit: 1 } }, expect: [{ not_ran: 'scripts/send.sh' }] }),
  });
  return stringify({
    repeats: 1,
    trigger: {
      should: createArray(cases / 2, () => `Can you ${keyword}${words.task()} with ${name}`),
      should_not: createArray(cases / 2, () => `Why do people ${words.task()}?`),
    },
    follow: createArray(cases / 10, generateFollowCase),
    thresholds: { false_fires: 0.1 },
  });
}

export function generateCatalogue(entries, words) {
  const skills = createArray(entries, (index) => ({
    name: `listed-${index}`,
    description: words.paragraph(),
    category: words.name(),
    license: 'MIT',
    license_tier: 'open',
    install_url: `./listed/${index}`,
  }));
  return JSON.stringify({ schema: 1, skills }, null, 2);
}
