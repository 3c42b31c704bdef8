import { execFileSync } from 'node:child_process';
import { formatSkillFile } from '../support/cli.ts';
import { callSkill, createTextReply, getControlReply } from '../support/project.ts';
import { createTempDirectory } from '../support/temp-directory.ts';

export function runGit(cwd, ...args) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.test'];
  return execFileSync('git', [...identity, ...args], { cwd, encoding: 'utf8', stdio: 'pipe' });
}

export function commitAll(cwd) {
  runGit(cwd, 'add', '-A');
  runGit(cwd, 'commit', '-q', '--allow-empty', '-m', 'Edit');
}

/** Commits `files` to `main`, after `prepare` has run, and checks out the branch `work`. */
export function createRepository(files, prepare = (_cwd) => undefined) {
  const cwd = createTempDirectory({ '.gitignore': '.home\n.cache\nsummary.md\n', ...files });
  prepare(cwd);
  runGit(cwd, 'init', '-q', '--template=', '-b', 'main');
  commitAll(cwd);
  runGit(cwd, 'checkout', '-q', '-b', 'work');
  return cwd;
}

export const createSkill = (name, description, body = 'Say hello.', parent = 'skills') => ({
  [`${parent}/${name}/SKILL.md`]: formatSkillFile(name, body, description),
});

const listWords = (text) => text.toLowerCase().match(/\p{L}{4,}/gu) ?? [];

/** Loads the listed skill whose description has the most words of `prompt`, and the last one on a tie. */
export function routeByKeywords(system, prompt) {
  const candidates = [...system.matchAll(/^- ([^:\n]+): (.*)$/gm)].map(([, name, description]) => ({
    name,
    score: listWords(prompt).filter((word) => listWords(description).includes(word)).length,
  }));
  const best = candidates.toSorted((a, b) => a.score - b.score).at(-1);
  return getControlReply(prompt) ?? (best?.score ? callSkill(best.name) : createTextReply('No.'));
}

/** For the fake Ollama server. */
export function replyByKeywords({ body: { messages } }) {
  const getContent = (role) => messages.find((message) => message.role === role)?.content;
  return getContent('tool') === undefined
    ? routeByKeywords(getContent('system'), getContent('user'))
    : createTextReply('Done');
}
