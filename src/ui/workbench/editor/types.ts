import type { ComponentChildren } from 'preact';

export interface Problem {
  line: number;
  severity: 'error' | 'warning' | 'info';
  message: string;
}

export interface Problems {
  /** The text that was checked. The editor ignores the problems of any other text. */
  text: string;
  items: Problem[];
}

export interface LineMarker {
  line: number;
  /** `content` is rendered again only if this changes. */
  key: string;
  content: ComponentChildren;
  /** The CSS class of the marker's line of text. */
  lineClass: string;
}

/** A gutter before the line numbers. */
export interface LineGutter {
  markers: LineMarker[];
  /** Called on Alt-Enter, with the cursor's line. */
  onActivateLine(line: number): void;
}

export interface CodeEditorProps {
  /** Its extension selects the language. */
  path: string;
  /** The accessible name. */
  label: string;
  text: string;
  /** Without it, the text is read-only. */
  onChange?(text: string): void;
  /** If set, the differences from it are shown inline. */
  originalText?: string;
  problems?: Problems;
  gutter?: LineGutter;
  /** The cursor moves to this line, and the editor takes the focus, when it or `lineRequestCount` changes. */
  line?: number;
  lineRequestCount?: number;
}
