import { useEffect, useRef, useState } from 'preact/hooks';
import type { SkillSuites, SuiteTable } from '../../../api/suite-table.ts';
import { updateParams, useLocation } from '../../location.ts';
import { callRoute, useAction, useQuery } from '../client.ts';
import { formatPath } from '../connection.ts';
import { Button, TONE_ICONS } from '../controls.tsx';
import { DocumentBar, FileEditor } from '../editor/file-editor.tsx';
import { type FileDocument, useDocument } from '../editor/use-document.ts';
import { Callout, EmptyState, ErrorState, LoadingState, MessageText, QueryView } from '../page.tsx';
import { TableEditor } from './table-editor.tsx';
import './cases.css';

const INSPECTION_DELAY_MS = 100;

/** URL parameters: `suite` is a path, `suiteView` is `text` or absent, and `suiteLine` is a line to select. */
export function CasesPanel({ skill, models }: { skill: { path: string }; models: string[] }) {
  const { suite } = useLocation().params;
  const query = useQuery('listSkillSuites', { target: skill.path }, { kinds: ['skills', 'suites'] });
  return (
    <QueryView query={query}>
      {({ paths, starter }) => {
        // An invalid edit can detach a suite from its skill. It stays open, so that it can be fixed.
        const path = suite ?? paths[0];
        if (!path) return <NoSuite starter={starter} onCreated={query.refetch} />;
        return (
          <SuiteEditor
            key={path}
            target={skill.path}
            models={models}
            path={path}
            paths={[...new Set([...paths, path])]}
          />
        );
      }}
    </QueryView>
  );
}

function NoSuite({ starter, onCreated }: Pick<SkillSuites, 'starter'> & { onCreated(): void }) {
  const creation = useAction(async (file: { path: string; text: string }) => {
    await callRoute('writeFile', { ...file, version: null });
    onCreated();
  });
  if (!starter)
    return <EmptyState title="This skill has no cases">A built-in skill cannot get a suite.</EmptyState>;
  const button = (
    <Button isPending={creation.isPending} onClick={() => creation.run(starter)}>
      Create a suite
    </Button>
  );
  return (
    <EmptyState title="This skill has no cases" actions={button}>
      <code>{formatPath(starter.path)}</code> will start with requests from the skill’s description. Then add
      your users’ own words, and near misses.
      <ErrorState error={creation.error} />
    </EmptyState>
  );
}

/** The latest inspection of `document`, with the text that it is for. */
function useInspection(target: string, { path, text, isLoaded }: FileDocument) {
  const [delayedText, setDelayedText] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => isLoaded && setDelayedText(text), INSPECTION_DELAY_MS);
    return () => clearTimeout(timer);
  }, [text, isLoaded]);
  const input = delayedText === undefined ? undefined : { target, path, text: delayedText };
  const { data, error } = useQuery('inspectSuite', input, { kinds: ['skills', 'suites'] });
  const latestRef = useRef<SuiteTable & { text: string }>(undefined);
  if (data && input) latestRef.current = { ...data, text: input.text };
  return { inspection: latestRef.current, error };
}

function SuiteEditor(props: { target: string; path: string; paths: string[]; models: string[] }) {
  const { target, path, paths, models } = props;
  const { suiteView, suiteLine } = useLocation().params;
  const document = useDocument(path);
  const { inspection, error } = useInspection(target, document);
  const [lineRequestCount, setLineRequestCount] = useState(0);
  const { rows, problems = [] } = inspection ?? {};
  const isInvalid = inspection?.text === document.text && !rows;
  const showsText = suiteView === 'text' || isInvalid || document.hasConflict;
  useEffect(() => {
    // Otherwise the keystroke that fixes the text would close its editor.
    if (isInvalid && suiteView !== 'text')
      updateParams({ suite: path, suiteView: 'text', suiteLine: problems[0]?.line }, { replace: true });
  }, [isInvalid, suiteView]);

  function showText(line?: number): void {
    updateParams({ suite: path, suiteView: 'text', suiteLine: line });
    setLineRequestCount(lineRequestCount + 1);
  }
  const label = formatPath(path);
  const title = (
    <>
      <fieldset class="choice" aria-label="View cases as">
        <button
          type="button"
          aria-pressed={!showsText}
          disabled={isInvalid || document.hasConflict}
          onClick={() => updateParams({ suiteView: undefined, suiteLine: undefined })}
        >
          Table
        </button>
        <button type="button" aria-pressed={showsText} onClick={() => showText()}>
          {/\.ya?ml$/i.test(path) ? 'YAML' : 'Text'}
        </button>
      </fieldset>
      <SuiteSelect {...{ target, path, paths }} />
    </>
  );
  return (
    <div class="cases-panel">
      {showsText ? (
        <FileEditor
          {...{ document, label, title, lineRequestCount }}
          line={Number(suiteLine) || undefined}
          problems={inspection && { text: inspection.text, items: problems }}
        />
      ) : (
        <>
          <DocumentBar {...{ document, label, title }} />
          {rows && !inspection?.isEditable && (
            <Callout>
              This file is not a YAML suite in skillgauge’s format, so the table is read-only. You can edit
              its text.
            </Callout>
          )}
          {inspection && rows ? (
            <TableEditor
              {...{ target, document, rows, models }}
              rowsText={inspection.text}
              isEditable={inspection.isEditable}
            />
          ) : (
            !error && !document.error && <LoadingState />
          )}
        </>
      )}
      <ErrorState error={error} />
      <ProblemList problems={problems} onSelect={showText} />
    </div>
  );
}

function SuiteSelect({ target, path, paths }: { target: string; path: string; paths: string[] }) {
  // Full paths in the skill's directory would be truncated before they differ.
  const directory = target.replace(/[^/\\]+$/, '');
  const formatOption = (option: string): string =>
    option.startsWith(directory) ? `…/${option.slice(directory.length)}` : formatPath(option);
  if (paths.length === 1)
    return (
      <b class="mono truncate" title={path}>
        {formatPath(path)}
      </b>
    );
  return (
    <select
      class="mono truncate"
      aria-label="Suite"
      value={path}
      onChange={(event) =>
        updateParams({ suite: event.currentTarget.value, suiteView: undefined, suiteLine: undefined })
      }
    >
      {paths.map((option) => (
        <option key={option} value={option}>
          {formatOption(option)}
        </option>
      ))}
    </select>
  );
}

function ProblemList({
  problems,
  onSelect,
}: Pick<SuiteTable, 'problems'> & { onSelect(line: number): void }) {
  if (problems.length === 0) return null;
  return (
    <ul class="suite-problems small" aria-label="Suite problems">
      {problems.map(({ line, severity, message }, index) => {
        const tone = severity === 'error' ? 'fail' : 'warn';
        return (
          <li key={index}>
            <button type="button" class={`link toned ${tone}`} onClick={() => onSelect(line)}>
              {TONE_ICONS[tone]} Line {line}
            </button>
            <span>
              <MessageText text={message} />
            </span>
          </li>
        );
      })}
    </ul>
  );
}
