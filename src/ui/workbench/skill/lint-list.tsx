import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { DraftFinding } from '../../../api/lint-draft.ts';
import { pluralize } from '../../../eval/data/number-format.ts';
import { updateParams } from '../../location.ts';
import { callRoute, useAction } from '../client.ts';
import { Button } from '../controls.tsx';
import { addSourceListener, type FileDocument } from '../editor/use-document.ts';
import { ErrorState } from '../page.tsx';

export interface LintState {
  /** The text that `findings` are for. */
  text: string;
  findings: DraftFinding[];
  error?: Error;
  /** Lints the same text again, after a change on disk. */
  refresh(): void;
}

const SEVERITY_STYLES = {
  error: { tone: 'fail', icon: '✗' },
  warning: { tone: 'moderate', icon: '!' },
  info: { tone: 'neutral', icon: 'i' },
};

/** Lints the text on every change, with no debounce. At most one request is pending, and the next has the newest text. */
export function useLint({ path, text, isLoaded }: FileDocument): LintState | undefined {
  const [state, setState] = useState<LintState & { cacheKey: string }>();
  const [cacheKey, setCacheKey] = useState(() => crypto.randomUUID());
  const isPending = useRef(false);
  const refresh = (): void => setCacheKey(crypto.randomUUID());
  useEffect(() => addSourceListener(refresh), []);
  useLayoutEffect(() => {
    if (!isLoaded || isPending.current || (state?.text === text && state.cacheKey === cacheKey)) return;
    isPending.current = true;
    function finishRequest(result: Pick<LintState, 'findings' | 'error'>): void {
      isPending.current = false;
      setState({ text, cacheKey, refresh, ...result });
    }
    callRoute('lintDraft', { path, text, cacheKey }).then(
      (findings) => finishRequest({ findings }),
      (error) => finishRequest({ findings: [], error }),
    );
  }, [text, isLoaded, cacheKey, state]);
  return state;
}

interface LintListProps {
  document: FileDocument;
  lint: LintState;
  onSelectLine(line: number): void;
}

export function LintList({ document, lint: { findings, error, refresh }, onSelectLine }: LintListProps) {
  const latestDocument = useRef(document);
  latestDocument.current = document;
  const fix = useAction(async (finding?: DraftFinding) => {
    const { path, text } = document;
    // The draft is stored under the file's path, which a rename changes.
    const isRename = (finding ? [finding] : findings).some(({ repairKind }) => repairKind === 'rename');
    if (isRename && !(await document.save())) return;
    const target =
      finding ?? (isRename ? findings.find(({ repairKind }) => repairKind === 'rename') : undefined);
    const fixed = await callRoute('fixDraft', { path, text, finding: target });
    if (fixed.path !== path) updateParams({ path: fixed.path }, { replace: true });
    else if (latestDocument.current.text === text) document.setText(fixed.text);
    refresh();
  });
  const fixableCount = findings.filter(({ repairKind }) => repairKind).length;
  return (
    <section class="lint-list" aria-label="Lint findings">
      <div class="row">
        <b role="status">
          {error
            ? 'Lint failed'
            : findings.length > 0
              ? pluralize(findings.length, 'lint finding')
              : '✓ No lint findings'}
        </b>
        <span class="spacer" />
        {fixableCount > 1 && (
          <Button small isPending={fix.isPending} onClick={() => fix.run()}>
            Fix all {fixableCount}
          </Button>
        )}
      </div>
      <ErrorState error={error ?? fix.error} />
      <ul>
        {findings.map((finding, index) => {
          const { file, line, rule, severity, message, repairKind } = finding;
          const { tone, icon } = SEVERITY_STYLES[severity];
          return (
            <li key={index} class={tone}>
              <span class="icon" role="img" aria-label={severity}>
                {icon}
              </span>
              <button type="button" onClick={() => onSelectLine(line)}>
                <b>{file === document.path ? `Line ${line}` : file}</b> {message}{' '}
                <span class="muted">
                  {finding.fix} <code>{rule}</code>
                </span>
              </button>
              {repairKind && (
                <Button small aria-label={`Fix ${rule} at line ${line}`} onClick={() => fix.run(finding)}>
                  Fix
                </Button>
              )}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
