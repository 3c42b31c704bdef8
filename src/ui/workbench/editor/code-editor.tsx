import { defaultKeymap, history, historyKeymap, isolateHistory } from '@codemirror/commands';
import { markdown } from '@codemirror/lang-markdown';
import { yaml, yamlFrontmatter } from '@codemirror/lang-yaml';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { type Diagnostic, lintGutter, setDiagnostics } from '@codemirror/lint';
import { diff, unifiedMergeView } from '@codemirror/merge';
import { Annotation, Compartment, EditorState, type Extension, type Text } from '@codemirror/state';
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { createMarkerGutter } from './marker-gutter.ts';
import type { CodeEditorProps, Problem } from './types.ts';

const externalChange = Annotation.define<true>();
const [gutterCompartment, diffCompartment] = [new Compartment(), new Compartment()];
/** Bounds the time of a diff of large, very different texts. */
const DIFF_CONFIG = { scanLimit: 2000 };
/** The colors are the page's tokens, so one style serves the light and the dark scheme. */
const highlighting = syntaxHighlighting(
  HighlightStyle.define([
    { tag: [tags.heading, tags.strong], fontWeight: '700' },
    { tag: tags.emphasis, fontStyle: 'italic' },
    { tag: [tags.propertyName, tags.link, tags.url, tags.monospace], color: 'var(--accent)' },
    { tag: [tags.comment, tags.meta, tags.punctuation, tags.labelName], color: 'var(--muted)' },
  ]),
);

/** CodeMirror as a controlled component. Tab is not bound, so it moves the focus. */
export function CodeEditor(props: CodeEditorProps) {
  const { path, text, originalText, problems, gutter, line } = props;
  const container = useRef<HTMLDivElement>(null);
  const viewRef = useRef<EditorView>(null);
  const latestProps = useRef(props);
  latestProps.current = props;
  const getView = () => viewRef.current as EditorView;

  useLayoutEffect(() => {
    const extensions = createExtensions(() => latestProps.current);
    const view = new EditorView({ doc: text, extensions, parent: container.current as HTMLElement });
    viewRef.current = view;
    return () => view.destroy();
  }, [path]);
  useLayoutEffect(() => replaceText(getView(), text), [path, text]);
  useLayoutEffect(() => {
    getView().dispatch({ effects: gutterCompartment.reconfigure(gutter ? createMarkerGutter(gutter) : []) });
  }, [path, gutter]);
  useLayoutEffect(() => {
    // The merge view reads its original only when it is added.
    getView().dispatch({ effects: diffCompartment.reconfigure([]) });
    if (originalText === undefined) return;
    const collapseUnchanged = { margin: 3, minSize: 6 };
    const diffView = unifiedMergeView({ original: originalText, mergeControls: false, collapseUnchanged });
    getView().dispatch({ effects: diffCompartment.reconfigure(diffView) });
  }, [path, originalText]);
  useLayoutEffect(() => {
    const { state } = getView();
    if (problems && problems.text !== text) return;
    const diagnostics = problems?.items.map((problem) => createDiagnostic(problem, state.doc)) ?? [];
    getView().dispatch(setDiagnostics(state, diagnostics));
  }, [path, problems]);
  useLayoutEffect(() => {
    if (!line) return;
    const { from } = getLine(getView().state.doc, line);
    getView().dispatch({
      selection: { anchor: from },
      effects: EditorView.scrollIntoView(from, { yMargin: 80 }),
    });
    getView().focus();
  }, [path, line, props.lineRequestCount]);
  return <div class="code-editor" ref={container} />;
}

function createExtensions(getProps: () => CodeEditorProps): Extension {
  const { path, label, onChange } = getProps();
  function activateLine({ state }: EditorView): boolean {
    getProps().gutter?.onActivateLine(state.doc.lineAt(state.selection.main.head).number);
    return true;
  }
  return [
    gutterCompartment.of([]),
    lineNumbers(),
    onChange ? lintGutter() : EditorState.readOnly.of(true),
    diffCompartment.of([]),
    history(),
    highlightSpecialChars(),
    highlighting,
    getLanguage(path),
    keymap.of([{ key: 'Alt-Enter', run: activateLine }, ...defaultKeymap, ...historyKeymap]),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
    EditorView.updateListener.of(({ transactions, state }) => {
      if (transactions.some((change) => change.docChanged && !change.annotation(externalChange)))
        getProps().onChange?.(state.doc.toString());
    }),
  ];
}

function getLanguage(path: string): Extension {
  if (/\.(ya?ml|json)$/i.test(path)) return yaml();
  return /\.(md|markdown)$/i.test(path) ? yamlFrontmatter({ content: markdown() }) : [];
}

/** Changes only what differs, so that the cursor and the scroll position are kept. */
function replaceText(view: EditorView, text: string): void {
  const currentText = view.state.doc.toString();
  if (currentText === text) return;
  const changes = diff(currentText, text, DIFF_CONFIG).map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: text.slice(fromB, toB),
  }));
  view.dispatch({ changes, annotations: [externalChange.of(true), isolateHistory.of('full')] });
}

const getLine = (text: Text, line: number) => text.line(Math.max(1, Math.min(line, text.lines)));

function createDiagnostic({ line, severity, message }: Problem, text: Text): Diagnostic {
  const { from, to } = getLine(text, line);
  return { from, to, severity, message };
}
