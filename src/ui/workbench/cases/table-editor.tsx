import { useRef } from 'preact/hooks';
import type { SuiteRow } from '../../../api/suite-table.ts';
import type { CaseEdit, NativeCase } from '../../../authoring/cases/case-edit.ts';
import { callRoute, useAction, useQuery } from '../client.ts';
import type { FileDocument } from '../editor/use-document.ts';
import { ErrorState } from '../page.tsx';
import { useDraft } from '../storage.ts';
import { type CaseDraft, CaseForm, createCaseDraft } from './case-form.tsx';
import { type CaseActions, CaseTable } from './case-table.tsx';

interface TableEditorProps {
  /** The path of the SKILL.md. */
  target: string;
  document: FileDocument;
  rows: SuiteRow[];
  /** The text that `rows` were read from. It lags behind `document.text`. */
  rowsText: string;
  isEditable: boolean;
  models: string[];
}

const serializeContent = ({ section, prompt, name, instead, checks }: NativeCase): string =>
  JSON.stringify([section, prompt, name, instead, checks]);

/** The suite may have changed since `original` was read, so its index alone does not identify it. */
function findCurrentRow(rows: SuiteRow[], original: NativeCase): SuiteRow {
  const matches = rows.filter((row) => serializeContent(row) === serializeContent(original));
  const row = matches.find(({ index }) => index === original.index) ?? matches[0];
  if (row) return row;
  throw new Error('This case was changed or deleted meanwhile. Copy what you need, and open it again.');
}

/** The table of cases. Each edit changes the document's unsaved text. */
export function TableEditor({ target, document, rows, rowsText, isEditable, models }: TableEditorProps) {
  const { path } = document;
  const results = useQuery('listCaseResults', { target });
  const [draft, setDraft, clearDraft] = useDraft<CaseDraft | undefined>(`case-form:${path}`, undefined);
  const documentRef = useRef(document);
  documentRef.current = document;

  async function applyEdit(createEdit: (currentRows: SuiteRow[]) => CaseEdit): Promise<void> {
    const { text } = documentRef.current;
    const currentRows =
      text === rowsText ? rows : (await callRoute('inspectSuite', { target, path, text })).rows;
    const edit = createEdit(currentRows ?? []);
    const edited = await callRoute('editSuiteText', { path, text, edit });
    if (documentRef.current.text === text) document.setText(edited.text);
    else await applyEdit(createEdit);
  }
  const rowEdit = useAction((action: 'move' | 'delete', row: SuiteRow) =>
    applyEdit((currentRows) => ({
      action,
      section: row.section,
      index: findCurrentRow(currentRows, row).index,
    })),
  );
  async function submitDraft({ section, fields, original }: CaseDraft): Promise<void> {
    await applyEdit((currentRows) =>
      original
        ? { action: 'update', section, fields, index: findCurrentRow(currentRows, original).index }
        : { action: 'add', section, fields },
    );
    clearDraft();
  }
  const actions: CaseActions = {
    addCase: (section) => setDraft(createCaseDraft(section)),
    editCase: (row) => setDraft({ section: row.section, fields: row, original: row }),
    moveCase: (row) => rowEdit.run('move', row),
    deleteCase: (row) => rowEdit.run('delete', row),
  };
  return (
    <>
      <ErrorState error={rowEdit.error ?? results.error} />
      <CaseTable
        rows={rows}
        models={models}
        results={results.data ?? []}
        actions={isEditable ? actions : undefined}
      />
      {draft && <CaseForm draft={draft} onChange={setDraft} onClose={clearDraft} submitDraft={submitDraft} />}
    </>
  );
}
