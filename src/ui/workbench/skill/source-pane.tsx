import { useMemo, useState } from 'preact/hooks';
import type { SkillOutline } from '../../../api/skill-outline.ts';
import { Select } from '../../components.tsx';
import { updateParams, useLocation } from '../../location.ts';
import { FileEditor } from '../editor/file-editor.tsx';
import { type FileDocument, hasDraft, useDocument } from '../editor/use-document.ts';
import { LintList, useLint } from './lint-list.tsx';
import { useVerdictGutter } from './verdict-gutter.tsx';
import type { VerdictRow } from './verdict-rows.ts';

interface SourcePaneProps {
  skill: SkillOutline;
  /** Of SKILL.md. */
  document: FileDocument;
  rows: VerdictRow[];
  models: string[];
}

/** The editor of SKILL.md, or of the skill's file that the URL parameter `file` names. */
export function SourcePane(props: SourcePaneProps) {
  const { skill } = props;
  const { file = '', line } = useLocation().params;
  const getName = (path: string): string => path.slice(skill.directory.length + 1);
  const path = file ? `${skill.directory}${skill.path[skill.directory.length]}${file}` : skill.path;
  const paths = [...new Set([skill.path, ...skill.files, path])];
  const title = paths.length > 1 && (
    <Select
      label="File"
      options={paths.map(
        (other) => `${getName(other)}${other !== path && hasDraft(other) ? ' ● unsaved' : ''}`,
      )}
      selectedIndex={paths.indexOf(path)}
      onSelect={(index) =>
        updateParams({ file: index > 0 ? getName(paths[index] ?? '') : undefined, line: undefined })
      }
    />
  );
  const editorProps = { label: getName(path), title: title || undefined, line: Number(line) || undefined };
  return (
    <div class="card skill-source">
      {path === skill.path ? (
        <SkillEditor {...props} {...editorProps} />
      ) : (
        <OtherEditor path={path} {...editorProps} />
      )}
    </div>
  );
}

type EditorProps = Pick<Parameters<typeof FileEditor>[0], 'label' | 'title' | 'line'>;

function SkillEditor({ document, rows, models, label, title, line }: SourcePaneProps & EditorProps) {
  const lint = useLint(document);
  const { gutter, header } = useVerdictGutter(rows, models);
  const [lineRequestCount, setLineRequestCount] = useState(0);
  const problems = useMemo(
    () => lint && { text: lint.text, items: lint.findings.filter(({ file }) => file === document.path) },
    [lint],
  );
  function selectLine(selectedLine: number): void {
    updateParams({ line: selectedLine }, { replace: true });
    setLineRequestCount(lineRequestCount + 1);
  }
  return (
    <>
      <FileEditor {...{ document, label, title, line, lineRequestCount, problems, gutter, header }} />
      {lint && <LintList document={document} lint={lint} onSelectLine={selectLine} />}
    </>
  );
}

function OtherEditor({ path, ...editorProps }: EditorProps & { path: string }) {
  return <FileEditor document={useDocument(path)} {...editorProps} />;
}
