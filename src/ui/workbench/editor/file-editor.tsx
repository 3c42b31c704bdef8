import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Button, Dialog } from '../controls.tsx';
import { Callout, ErrorState, LoadingState } from '../page.tsx';
import type { CodeEditorProps } from './types.ts';
import type { FileDocument } from './use-document.ts';
import './editor.css';

interface DocumentBarProps {
  document: FileDocument;
  label: string;
  /** Shown instead of `label`. */
  title?: ComponentChildren;
}

interface FileEditorProps
  extends DocumentBarProps,
    Pick<CodeEditorProps, 'problems' | 'gutter' | 'line' | 'lineRequestCount'> {
  /** Shown between the bar and the text. */
  header?: ComponentChildren;
}

let editorModule: typeof import('./code-editor.tsx') | undefined;

/** Loads CodeMirror on first use. */
export function LazyCodeEditor(props: CodeEditorProps) {
  const [loaded, setLoaded] = useState<typeof editorModule | Error>(editorModule);
  useEffect(() => {
    import('./code-editor.tsx').then((module) => {
      editorModule = module;
      setLoaded(module);
    }, setLoaded);
  }, []);
  if (loaded instanceof Error) return <ErrorState error={loaded} onRetry={() => location.reload()} />;
  return loaded ? <loaded.CodeEditor {...props} /> : <LoadingState />;
}

export function FileEditor({ document, label, title, header, ...editorProps }: FileEditorProps) {
  const { path, text, savedText, isLoaded, hasConflict, error } = document;
  return (
    <div class="file-editor">
      <DocumentBar {...{ document, label, title }} />
      {hasConflict ? <ConflictNotice document={document} /> : header}
      {isLoaded && (
        <LazyCodeEditor
          {...editorProps}
          {...{ path, label, text }}
          onChange={document.isReadOnly ? undefined : document.setText}
          gutter={hasConflict ? undefined : editorProps.gutter}
          originalText={hasConflict ? savedText : undefined}
        />
      )}
      {!isLoaded && !error && <LoadingState />}
    </div>
  );
}

/** The document's status, with Discard and Save. While it is shown, Ctrl-S or Cmd-S saves the document. */
export function DocumentBar({ document, label, title }: DocumentBarProps) {
  const { isDirty, isSaving, hasConflict, error } = document;
  const [isConfirming, setIsConfirming] = useState(false);
  useEffect(() => {
    function saveOnShortcut(event: KeyboardEvent): void {
      // On a layout without Latin letters, such as Thai, only the physical key identifies the shortcut.
      const isKeyS = /^[a-z]$/i.test(event.key) ? /s/i.test(event.key) : event.code === 'KeyS';
      if (!isKeyS || !(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
      event.preventDefault();
      void document.save();
    }
    addEventListener('keydown', saveOnShortcut);
    return () => removeEventListener('keydown', saveOnShortcut);
  }, [document.path]);
  function discardChanges(): void {
    document.discardChanges();
    setIsConfirming(false);
  }
  return (
    <>
      <div class="document-bar">
        {title ?? (
          <b class="mono truncate" title={document.path}>
            {label}
          </b>
        )}
        <span class={`document-status ${isDirty ? 'moderate' : ''}`} role="status">
          {getStatusText(document)}
        </span>
        {isDirty && !hasConflict && (
          <Button small variant="quiet" onClick={() => setIsConfirming(true)}>
            Discard
          </Button>
        )}
        <Button small disabled={!isDirty || hasConflict} isPending={isSaving} onClick={document.save}>
          Save
        </Button>
      </div>
      {error && <Callout tone="fail">{error}</Callout>}
      {isConfirming && (
        <Dialog
          title="Discard unsaved changes?"
          onClose={() => setIsConfirming(false)}
          actions={
            <Button variant="danger" onClick={discardChanges}>
              Discard changes
            </Button>
          }
        >
          <p>{label} returns to its text on disk.</p>
        </Dialog>
      )}
    </>
  );
}

function getStatusText({ isLoaded, hasConflict, isDirty, exists, isReadOnly }: FileDocument): string {
  if (!isLoaded) return '';
  if (isReadOnly) return 'Read-only';
  if (hasConflict) return '! Conflict';
  if (isDirty) return '● Unsaved';
  return exists ? 'Saved' : 'Not on disk';
}

function ConflictNotice({ document }: { document: FileDocument }) {
  const { exists, overwrite, discardChanges } = document;
  return (
    <Callout
      tone="warn"
      title={`This file ${exists ? 'changed' : 'was deleted'} on disk while you edited it`}
      actions={
        <>
          <Button small onClick={overwrite}>
            Save my version
          </Button>
          <Button small onClick={discardChanges}>
            {exists ? 'Use the version on disk' : 'Discard my version'}
          </Button>
        </>
      }
    >
      {exists
        ? 'Lines marked − are only on disk, and lines marked + are only in your version, which you can still edit.'
        : 'Your version is below. Saving it creates the file again.'}
    </Callout>
  );
}
