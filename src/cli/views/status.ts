import prettyBytes from 'pretty-bytes';
import type { Progress, RunEvent } from '../../eval/data/context.ts';
import { formatDuration } from '../../eval/data/number-format.ts';
import { escapeTerminal } from '../../runtime/escape.ts';
import type { Io } from '../io.ts';
import { printDiagnostics } from './diagnostics.ts';

/** It is slow to load, and needed only in a terminal. */
const logUpdate = process.stderr.isTTY ? await import('log-update') : undefined;

const SPINNER_FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

/** Progress on stderr: one redrawn line in a terminal, and an occasional line in a log. */
export interface Status {
  /** Erases the line, and stops the spinner. */
  clear(): void;
  /** In a terminal, shows `label` and the elapsed time until `clear`. A further call changes only the label. */
  showSpinner(label: string): void;
  renderEvent(event: RunEvent): void;
}

/** With `quiet`, only warnings, diagnostics and downloads are shown. */
export function createStatus(io: Io, quiet = false): Status {
  const redraw = io.canRedraw ? logUpdate?.createLogUpdate(process.stderr, { showCursor: true }) : undefined;
  const intervalMs = redraw ? 100 : 15_000;
  const warningKeys = new Set<string>();
  let last = { stage: '', time: 0 };

  let spinner: { label: string; timer: NodeJS.Timeout } | undefined;

  function showSpinner(label: string): void {
    if (!redraw) return;
    const startTime = Date.now();
    const drawFrame = (): void => {
      const elapsedMs = Date.now() - startTime;
      const frame = SPINNER_FRAMES[Math.floor(elapsedMs / intervalMs) % SPINNER_FRAMES.length];
      redraw(`${frame} ${formatDuration(elapsedMs)} · ${escapeTerminal(spinner?.label ?? '')}`);
    };
    spinner = { label, timer: spinner?.timer ?? setInterval(drawFrame, intervalMs).unref() };
  }

  function clear(): void {
    clearInterval(spinner?.timer);
    spinner = undefined;
    redraw?.clear();
  }

  function showProgress(stage: string, text: string): void {
    if (spinner) return void showSpinner(text);
    if (stage === last.stage && Date.now() - last.time < intervalMs) return;
    last = { stage, time: Date.now() };
    if (redraw) redraw(escapeTerminal(text));
    else io.printStderr(text);
  }

  function warnOnce(message: string, key = message): void {
    if (warningKeys.has(key)) return;
    warningKeys.add(key);
    redraw?.clear();
    io.printStderr(`warning: ${message}`);
  }

  function renderEvent(event: RunEvent): void {
    if (quiet && !['warning', 'diagnostics', 'retry', 'download'].includes(event.type)) return;
    if (event.type === 'status' || event.type === 'diagnostics') redraw?.clear();
    if ('progress' in event) showProgress('trials', formatProgress(event.progress));
    else if (event.type === 'activity') (redraw ? showSpinner : io.printStderr)(event.message);
    else if (event.type === 'status') io.printStderr(event.message);
    else if (event.type === 'diagnostics') printDiagnostics(event.diagnostics, io);
    else if (event.type === 'warning') warnOnce(event.message);
    else if (event.type === 'judged')
      showProgress('judge', `Judging: ${event.judgedCount}/${event.totalCount} trials`);
    else if (event.type === 'download') showProgress('download', formatDownload(event));
    else if (event.type === 'retry') {
      const { model, kind, reason, delayMs } = event;
      warnOnce(`${model}: ${reason} Trying again in ${formatDuration(delayMs)}.`, `${model} ${kind}`);
    }
  }
  return { renderEvent, showSpinner, clear };
}

function formatProgress({ done, total, reused, model, msLeft }: Progress): string {
  const timeLeft = msLeft !== undefined && `about ${formatDuration(msLeft)} left`;
  return [`${done}/${total} trials`, reused > 0 && `${reused} reused`, model, timeLeft]
    .filter(Boolean)
    .join(' · ');
}

function formatDownload({ repository, done, total }: Extract<RunEvent, { type: 'download' }>): string {
  return `Downloading ${repository}: ${prettyBytes(done)} of ${prettyBytes(total)}`;
}
