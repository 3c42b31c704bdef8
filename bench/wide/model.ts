import { deriveSeed } from '../../src/runtime/hash.ts';
import { DIALECTS } from '../../tests/agents/support.ts';
import { createJudgeReply } from '../../tests/support/judge.ts';
import { callBash, callSkill, createTextReply, getControlReply } from '../../tests/support/project.ts';
import { STEPS } from './files.ts';
import { createArray, createTextGenerator } from './words.ts';

/** One in this many trials fails, so that reports contain failures. */
const FAILURE_PERIOD = 5;

/** A script for a fake Chat Completions server. Its replies have `output` sentences. */
export function createModelScript({ output }, seed) {
  const words = createTextGenerator([seed, 'model']);
  const replyText = createArray(output, words.sentence).join(' ');

  return ({ body: { messages, tools, response_format: format } }) => {
    const { content } = messages.find(({ role }) => role === 'user');
    const prompt = typeof content === 'string' ? content : content.map(({ text }) => text).join('');
    if (prompt.includes('Statements:\n'))
      return createJudgeReply(prompt, () => ({ evidence: replyText, verdict: 'yes' }));
    // The probe of a judge.
    if (!tools && !format) return createTextReply('Yes.');
    if (!tools) {
      const keys = format.json_schema.schema.required;
      return createTextReply(JSON.stringify(Object.fromEntries(keys.map((key) => [key, words.sentence()]))));
    }
    if (tools.some((tool) => tool.function.name === 'read')) return replyInPi(prompt, messages, replyText);
    const shouldFail = deriveSeed(prompt) % FAILURE_PERIOD === 0;
    const [instructions, ...results] = messages.filter(({ role }) => role === 'tool');
    if (!instructions) {
      const expectedSkill = / with (\S+-\d+)$/.exec(prompt)?.[1];
      // The first skill is missed until `tune` has added keywords to its description.
      const shouldMiss = expectedSkill?.endsWith('-0')
        ? !messages[0].content.includes('requests that mention')
        : shouldFail;
      return (
        getControlReply(prompt) ??
        (expectedSkill && !shouldMiss ? callSkill(expectedSkill) : createTextReply(replyText))
      );
    }
    if (/exit code/i.test(results.at(-1)?.content)) return createTextReply(`A step failed. ${replyText}`);
    const script = instructions.content.match(/\/[\w/.-]+\.sh/g)[results.length + Number(shouldFail)];
    return script ? callBash(script) : createTextReply(`Done. ${replyText}`);
  };
}

/** pi loads a skill by reading its file, and expands `/skill:name` in the user's message. */
function replyInPi(prompt, messages, replyText) {
  const { directory, load, run } = DIALECTS.pi;
  const resultCount = messages.filter(({ role }) => role === 'tool').length;
  const expandedSkill = /<skill name="([^"]+)"/.exec(prompt)?.[1];
  const expectedSkill = /(?: with|^Use the) (\S+-\d+)\b/.exec(prompt)?.[1];
  const step = STEPS[resultCount];
  if (expandedSkill && step) return { calls: [run(`${directory}/${expandedSkill}/scripts/${step}.sh`)] };
  if (!expandedSkill && expectedSkill && resultCount === 0) return { calls: [load(expectedSkill)] };
  return createTextReply(`Done. ${replyText}`);
}
