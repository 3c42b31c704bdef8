import { quote } from 'shell-quote';
import { TRACE_FD } from './tracer.ts';

/** Bash code that enters `startDirectory`, and writes a `cwd` record on exit. The trap's own command is not traced. */
export function trackDirectory(startDirectory: string | undefined): string {
  const report = `{ printf "\\036cwd\\037%s\\037\\n" "$PWD" >&3; } 2>/dev/null 3>&${TRACE_FD} ${TRACE_FD}>/dev/null`;
  return `${startDirectory ? `${quote(['cd', startDirectory])}; ` : ''}trap '${report}' EXIT; `;
}

export function readFinalDirectory(trace: string, translate: (path: string) => string): string | undefined {
  const recordIndex = trace.lastIndexOf('\x1ecwd\x1f');
  return recordIndex < 0 ? undefined : translate(trace.slice(recordIndex).split('\x1f')[1] ?? '');
}
