import { expect, test } from 'vitest';
import { createListingClassifier } from '../../src/runtime/gateway/listing.ts';

const SKILL = { name: 'ship', description: 'Ships <b> & "c"\nto ไทย.', whenToUse: 'On Fridays' };

const formatXml = (text, name = 'ship', directory = name) =>
  `<available_skills>\n  <skill>\n    <name>${name}</name>\n    <description>${text}</description>\n` +
  `    <location>/home/skills/${directory}/SKILL.md</location>\n  </skill>\n</available_skills>`;
const formatCodex = (line) => `### Available skills\n- other: (file: r1/other/SKILL.md)\n${line}\n</skills>`;
const formatClaude = (line) =>
  `Agents:\n- ship: An agent.\n\nThese skills are available for use with the Skill tool:\n\n- other: Text\n${line}\n\n- ship`;

test.each([
  [formatXml(SKILL.description), 'whole'],
  [formatXml('Ships &lt;b&gt; &amp; &quot;c&quot;\nto ไทย.', 'Ship It', 'ship'), 'whole'],
  [formatXml('Ships &lt;b&gt;'), 'truncated'],
  [formatXml('A bundled skill of the same name.'), 'name'],
  [formatXml(SKILL.description, 'ship-2'), 'absent'],
  [formatCodex('- ship: (file: r0/ship/SKILL.md)'), 'name'],
  [formatCodex('- ship: Ships <b> & "c" to ไทย. (file: r0/ship/SKILL.md)'), 'whole'],
  [formatCodex('- ship: Shi... (file: r0/ship/SKILL.md)'), 'truncated'],
  [formatCodex('- shipping: (file: r0/shipping/SKILL.md)'), 'absent'],
  [formatClaude('- ship: Ships &lt;b&gt; & "c" to ไทย. - On Fridays'), 'whole'],
  [formatClaude('- ship (alias): Ships &lt;b&gt; & "c" to ไทย. - On Fri…'), 'truncated'],
  [formatClaude('- ship'), 'name'],
  [formatClaude('- plugin:ship: Ships'), 'absent'],
  ['No skills.', 'absent'],
  ['{"skills": ["/home/skills/ship/SKILL.md"]}', undefined],
])('classifies %j as %s', (text, expected) => {
  for (const request of [
    { system: text, messages: [] },
    { system: '', messages: [{ role: 'user', text }] },
  ])
    expect(createListingClassifier(request)(SKILL, 'ship')).toBe(expected);
});
