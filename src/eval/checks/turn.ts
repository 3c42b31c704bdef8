import { ASK_TOOL, formatQuestions, isUserAnswer } from '../../runtime/tools/ask.ts';
import type { RecordedCall } from '../data/observation.ts';
import type { Trial } from '../data/run.ts';

/**
 * `trial` with only the messages and commands of `turn`, counted from 1, and with `withChanges` only its writes.
 * Undefined if the trial ended earlier.
 */
export function selectTurn(trial: Trial, turn: number, withChanges = false): Trial | undefined {
  // A turn starts at a user message, or after the user's answer to a question.
  const startIndexes = trial.messages.flatMap((message, index) =>
    message.role === 'tool'
      ? message.results.filter(isUserAnswer).map(() => index + 1)
      : message.role === 'user'
        ? index
        : [],
  );
  const [startIndex, endIndex] = [startIndexes[turn - 1], startIndexes[turn]];
  if (startIndex === undefined) return undefined;
  // By position, because a server may reuse a call id in a later turn.
  const countCommands = (messageCount: number | undefined): number =>
    trial.messages
      .slice(0, messageCount)
      .flatMap((message): RecordedCall[] => (message.role === 'assistant' ? message.calls : []))
      .filter(({ name, refused }) => name === 'Bash' && !refused).length;
  const messages = trial.messages.slice(startIndex, endIndex);
  const asking = messages.at(-2);
  // The reply of a turn that ends at an answer is its question.
  if (endIndex !== undefined && asking?.role === 'assistant' && messages.at(-1)?.role === 'tool') {
    const questions = asking.calls
      .filter(({ name }) => name === ASK_TOOL)
      .map(({ input }) => formatQuestions(input));
    messages.push({ role: 'assistant', text: [asking.text, ...questions].join('\n\n').trim(), calls: [] });
  }
  return {
    ...trial,
    ...(withChanges && selectChanges(trial, startIndex, endIndex)),
    // A later turn keeps the prompt, so that its first call is not at the index of the preloaded skill.
    messages: [...trial.messages.slice(0, turn > 1 ? 1 : 0), ...messages],
    requests: trial.requests?.filter(
      ({ messageIndex }) => messageIndex >= startIndex && messageIndex < (endIndex ?? Infinity),
    ),
    commands: trial.commands.slice(countCommands(startIndex), countCommands(endIndex)),
  };
}

/** The workspace changes of the calls between two message indices. `calls` is unset if they cannot be told apart. */
function selectChanges(trial: Trial, startIndex: number, endIndex?: number): Partial<Trial> {
  const { messages, workspace } = trial;
  if (!workspace) return {};
  const countCalls = (messageCount?: number): number =>
    messages
      .slice(0, messageCount)
      .flatMap((message) => (message.role === 'tool' ? message.results : []))
      .filter(({ name }) => ['Bash', 'Write', 'Edit'].includes(name)).length;
  const { calls: allCalls = [] } = workspace;
  if (allCalls.length !== countCalls()) return { workspace: { ...workspace, calls: undefined } };
  const calls = allCalls.slice(countCalls(startIndex), countCalls(endIndex));
  const written = [...new Set(calls.flatMap((call) => call.written))];
  return {
    wrote: written,
    workspace: { ...workspace, calls, written, touched: calls.flatMap((call) => call.touched) },
  };
}
