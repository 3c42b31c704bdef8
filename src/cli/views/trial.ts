import prettyBytes from 'pretty-bytes';
import type { ShowOutput } from '../../api/show.ts';
import { CASE_KIND_NAMES, formatUsage } from '../../eval/data/number-format.ts';
import { formatRunnerId } from '../../eval/data/runner-id.ts';
import type { TrialDetails } from '../../eval/report/trial-details.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import type { Message, ToolCall } from '../../runtime/models/model.ts';
import { truncateLine } from '../../runtime/text.ts';
import type { Colors } from '../io.ts';

type Transcript = NonNullable<TrialDetails['transcript']>;

const STATUS_STYLES = {
  pass: ['green', '✓ pass'],
  fail: ['red', '✗ fail'],
  unmeasured: ['yellow', '? unmeasured'],
  followed: ['green', '✓ followed'],
  broken: ['red', '✗ violated'],
  'not-checked': ['dim', '? not checked'],
  'not-reached': ['dim', '– not reached'],
} as const;

/** Renders the header, the prompt if it was requested, the transcript, and then the verdicts. */
export function renderTrial(details: TrialDetails & Pick<ShowOutput, 'prompt'>, colors: Colors): string {
  const { transcript, checks, instructions, prompt } = details;
  const formatVerdict = (status: keyof typeof STATUS_STYLES, subject: string, reason?: string): string => {
    const [color, label] = STATUS_STYLES[status];
    return `  ${colors[color](label)}  ${escapeTerminal(subject)}${reason ? `\n${indentText(reason, '      ')}` : ''}`;
  };
  const sections = {
    'Prompt as sent': prompt === undefined ? [] : formatPrompt(prompt, colors),
    Transcript: transcript ? formatTranscript(transcript, colors) : [],
    'Files written': (transcript?.files ?? []).map(({ path, content }) =>
      formatEntry(path, formatFileContent(content), colors.cyan),
    ),
    Instructions: instructions.map(({ status, line, text, reason }) =>
      formatVerdict(status, `line ${line}: ${truncateLine(text)}`, reason),
    ),
    Checks: checks.map(({ status, description, reason }) =>
      formatVerdict(status, truncateLine(description, 200), reason),
    ),
    Result: [formatVerdict(details.status, details.reason ?? '').trimEnd()],
  };
  const blocks = Object.entries(sections).flatMap(([title, entries]) =>
    entries.length > 0 ? [colors.bold(title), ...entries].join('\n') : [],
  );
  return [formatHeader(details, colors), ...blocks].join('\n\n');
}

function formatHeader(details: TrialDetails, colors: Colors): string {
  const { case: testCase, transcript, repeatStatuses } = details;
  const location =
    testCase.kind === 'control' || testCase.line === 0 ? '' : `  ${testCase.file}:${testCase.line}`;
  const notes = [
    `run ${details.run}`,
    `repeat ${details.repeat} of ${repeatStatuses.length} (${repeatStatuses.join(', ')})`,
    transcript && `${formatUsage(transcript.usage)}, ${(transcript.ms / 1000).toFixed(1)} s`,
    transcript?.reusedFrom && `reused from ${transcript.reusedFrom}`,
  ];
  const subject = `${details.skill} on ${formatRunnerId(details)}${details.baseline ? ', without the skill' : ''}`;
  return [
    colors.bold(escapeTerminal(subject)),
    escapeTerminal(`${CASE_KIND_NAMES[testCase.kind]}: "${truncateLine(testCase.title)}"${location}`),
    colors.dim(escapeTerminal(notes.filter(Boolean).join(' · '))),
  ].join('\n');
}

function indentText(text: string, prefix: string): string {
  return prefix + escapeTerminal(text.trimEnd()).replaceAll('\n', `\n${prefix}`);
}

/** Every line of `text` has a gutter, so that it cannot imitate a label or a verdict. */
function formatEntry(label: string, text: string, colorize: (text: string) => string): string {
  const heading = `  ${colorize(escapeTerminal(truncateLine(label, 500)))}`;
  return text.trim() ? `${heading}\n${indentText(text, '    │ ')}` : heading;
}

function formatPrompt(prompt: Exclude<ShowOutput['prompt'], undefined>, { cyan }: Colors): string[] {
  if (!prompt)
    return [
      '  Not stored. It is missing from runs of 0.1.0, --use-login and custom runners, and if an agent lists no skill.',
    ];
  if ('listing' in prompt) return [formatEntry("the agent's skill listing", prompt.listing, cyan)];
  return [
    formatEntry('system', prompt.system, cyan),
    ...prompt.tools.map(({ name, description, parameters }) =>
      formatEntry(`tool ${name}`, `${description}\n${JSON.stringify(parameters)}`, cyan),
    ),
    ...prompt.examples.map(({ role, text }) => formatEntry(`few-shot example, ${role}`, text, cyan)),
    ...(prompt.continuation ? [formatEntry('after each tool result', prompt.continuation, cyan)] : []),
  ];
}

function formatTranscript({ messages, requests, end }: Transcript, colors: Colors): string[] {
  const requestsByIndex = Map.groupBy(requests, ({ messageIndex }) => messageIndex);
  const entries = messages.flatMap((message, index) => [
    ...formatMessage(message, colors),
    ...(requestsByIndex.get(index) ?? []).map(({ method, url, status, unmatched, body, truncated }) =>
      formatEntry(
        `HTTP ${method} ${url} → ${status}${unmatched ? ', no stub matched' : ''}${truncated ? ', body truncated' : ''}`,
        body,
        unmatched ? colors.yellow : colors.cyan,
      ),
    ),
  ]);
  const isCut = end === 'cut' && messages.at(-1)?.role === 'assistant';
  return isCut ? [...entries, colors.dim('  (stopped once the outcome was known)')] : entries;
}

function formatMessage(message: Message, { cyan, red }: Colors): string[] {
  if (message.role === 'user') return [formatEntry('user', message.text, cyan)];
  if (message.role === 'tool')
    return message.results.map(({ name, text, isError }) =>
      formatEntry(`${name} ${isError ? 'error' : 'result'}`, text, isError ? red : cyan),
    );
  const hasText = message.text.trim() !== '' || message.calls.length === 0;
  return [
    ...(hasText ? [formatEntry('assistant', message.text, cyan)] : []),
    ...message.calls.map((call) => formatEntry(formatCallLabel(call), formatCallInput(call), cyan)),
  ];
}

function formatCallLabel({ name, repaired, malformed }: ToolCall): string {
  return `${name} call${repaired ? ` (repaired: ${repaired})` : ''}${malformed ? ` (malformed: ${malformed})` : ''}`;
}

function formatCallInput({ input }: ToolCall): string {
  return Object.entries(input)
    .map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join('\n');
}

function formatFileContent(content: Transcript['files'][number]['content']): string {
  if (!content) return '[deleted]';
  if ('text' in content) return content.text;
  return `[${prettyBytes('size' in content ? content.size : Buffer.byteLength(content.base64, 'base64'))}, not shown]`;
}
