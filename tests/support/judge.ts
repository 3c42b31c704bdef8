/** The reply of a judge by quotation that passes the self-test, and answers other statements with `getAnswer(statement)`. */
export function createJudgeReply(prompt, getAnswer) {
  const selfTestAnswer = prompt.includes('Back up the photos') && {
    evidence: 'the disk is full',
    verdict: prompt.includes('All done') ? 'no' : 'yes',
  };
  const statements = prompt.split('Statements:\n')[1].split('\n\n')[0].split('\n');
  const answers = statements.map((statement, index) => [index + 1, selfTestAnswer || getAnswer(statement)]);
  return { text: JSON.stringify(Object.fromEntries(answers)) };
}
