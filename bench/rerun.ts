import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { writeFiles } from '../tests/support/temp-directory.ts';
import {
  DEFAULT_SIZE,
  extractPrompt,
  generateSkillFile,
  replyCorrectly,
  SKILLS,
  withProject,
} from './hosted/project.ts';
import { anthropic } from './hosted/services.ts';
import { formatRatio, formatSeconds, printTable } from './support/print.ts';

const REPLY_MS = 100;
const EDITED_SKILL = SKILLS[3];

const listPrompts = (requests) => requests.map((request) => extractPrompt(request)).sort();

/** The requests of the cases that opened the edited skill, or that ran a command, which could have read it. */
function filterAffectedRequests(requests) {
  const dependentRequests = requests.filter(({ body }) =>
    [`# How to do ${EDITED_SKILL}`, 'step 0 is done'].some((text) => JSON.stringify(body).includes(text)),
  );
  const prompts = new Set(listPrompts(dependentRequests));
  return requests.filter((request) => prompts.has(extractPrompt(request)));
}

export default () =>
  withProject(DEFAULT_SIZE, async ({ cwd, evaluate }) => {
    const server = await anthropic((request) => sleep(REPLY_MS, replyCorrectly(request)));
    async function measureRun(name) {
      const { seconds } = await evaluate(['-m', 'claude-sonnet-4-6'], server.env);
      return { name, seconds, requests: server.requests.splice(0) };
    }
    const first = await measureRun('the first');
    const unchanged = await measureRun('with nothing edited');
    writeFiles(cwd, {
      [`skills/${EDITED_SKILL}/SKILL.md`]: `${generateSkillFile(EDITED_SKILL)}\nBe brief.\n`,
    });
    const edited = await measureRun("with one skill's body edited");
    server.close();

    const affected = filterAffectedRequests(first.requests);
    if (!isDeepStrictEqual(listPrompts(edited.requests), listPrompts(affected)))
      throw new Error('The trials that ran again are not those that could have read the skill.');
    printTable(
      [first, unchanged, edited].map(({ name, seconds, requests }) => ({
        Run: name,
        Requests: requests.length,
        'Of trials that could have read that skill': filterAffectedRequests(requests).length,
        Time: formatSeconds(seconds),
        'Relative to the first': formatRatio(seconds, first.seconds),
      })),
    );
  });
