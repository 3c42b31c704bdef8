import { useEffect } from 'preact/hooks';
import type { ProjectFile } from '../../../api/files.ts';
import { callRoute, type RouteError } from '../client.ts';
import { addServerListener } from '../connection.ts';
import { readStored, useDraft, writeStored } from '../storage.ts';
import { createStore, useStore } from '../store.ts';

export interface FileDocument {
  path: string;
  isLoaded: boolean;
  /** The failure of the latest read or save. */
  error?: string;
  /** The unsaved text, else the file's. Empty if the file does not exist. */
  text: string;
  /** The text on disk. Undefined if the file does not exist. */
  savedText?: string;
  exists: boolean;
  /** The file is in a built-in skill. */
  isReadOnly: boolean;
  isDirty: boolean;
  isSaving: boolean;
  /** The file was changed or deleted after the unsaved text was derived from it. */
  hasConflict: boolean;
  setText(text: string): void;
  /** Resolves to false on a conflict or an error. */
  save(): Promise<boolean>;
  /** Resolves a conflict: saves the unsaved text over the version in `savedText`. */
  overwrite(): Promise<boolean>;
  discardChanges(): void;
}

interface Draft {
  text: string;
  /** The version that `text` was derived from. Null if the file did not exist. */
  baseVersion: string | null;
}

interface DiskState {
  /** Undefined until it is read. Null if the file does not exist. */
  file?: ProjectFile | null;
  readError?: string;
  saveError?: string;
  pendingSave?: Promise<boolean>;
}

const getDraftKey = (path: string): string => `draft:${path}`;
const readDraft = (path: string) => readStored<Draft>(getDraftKey(path));

/** One file, shared by every component that shows it. Its draft is in the browser's storage, which tabs share. */
class DocumentController {
  readonly state = createStore<DiskState>({});
  readonly #path: string;
  /** Incremented by each read and write, so that the response to an older read is dropped. */
  #requestCount = 0;

  constructor(path: string) {
    this.#path = path;
  }

  setText(text: string, baseVersion = this.#getBaseVersion()): void {
    const { file, pendingSave } = this.state.value;
    // A pending save is about to change the file, so equality with it means nothing.
    const isClean = !pendingSave && text === file?.text;
    writeStored(getDraftKey(this.#path), isClean ? undefined : { text, baseVersion });
  }

  discardChanges(): void {
    writeStored(getDraftKey(this.#path), undefined);
    this.#updateState({ saveError: undefined });
  }

  async reload(): Promise<void> {
    await this.state.value.pendingSave;
    const requestNumber = ++this.#requestCount;
    const changes = await callRoute('readFile', { path: this.#path }).then(
      (file): DiskState => ({ file }),
      ({ code, message }: RouteError) => (code === 'no-file' ? { file: null } : { readError: message }),
    );
    if (requestNumber !== this.#requestCount) return;
    this.#updateState({ readError: undefined, ...changes });
    const draft = readDraft(this.#path);
    if (draft) this.setText(draft.text);
  }

  async save(): Promise<boolean> {
    while (this.state.value.pendingSave) await this.state.value.pendingSave;
    const draft = readDraft(this.#path);
    if (!draft) return true;
    const pendingSave = this.#writeFile(draft);
    this.#updateState({ pendingSave, saveError: undefined });
    return pendingSave;
  }

  async #writeFile({ text, baseVersion }: Draft): Promise<boolean> {
    this.#requestCount++;
    try {
      const { status, file } = await callRoute('writeFile', { path: this.#path, text, version: baseVersion });
      this.#updateState({ file, pendingSave: undefined });
      if (status === 'conflict') return false;
      // Text that was typed during the request is now based on the saved version.
      const newText = readDraft(this.#path)?.text ?? text;
      this.setText(newText === text ? file.text : newText, file.version);
      return true;
    } catch (error) {
      const { message, hint = '' } = error as RouteError;
      this.#updateState({ saveError: `Not saved: ${message} ${hint}`, pendingSave: undefined });
      return false;
    }
  }

  #getBaseVersion(): string | null {
    const draft = readDraft(this.#path);
    return draft ? draft.baseVersion : (this.state.value.file?.version ?? null);
  }

  #updateState(changes: DiskState): void {
    this.state.setValue({ ...this.state.value, ...changes });
  }
}

const controllersByPath = new Map<string, DocumentController>();

function getController(path: string): DocumentController {
  const controller = controllersByPath.get(path) ?? new DocumentController(path);
  controllersByPath.set(path, controller);
  return controller;
}

/** Calls `listener` after a reconnection, or a change of any file but a run's. Returns the function that removes it. */
export function addSourceListener(listener: () => void): () => void {
  return addServerListener((event) => {
    if (event.type === 'hello' || (event.type === 'files' && event.kinds.some((kind) => kind !== 'runs')))
      listener();
  });
}

/** The file at the absolute `path`, with its unsaved text, which survives a reload. */
export function useDocument(path: string): FileDocument {
  const controller = getController(path);
  const { file, readError, saveError, pendingSave } = useStore(controller.state);
  const [draft] = useDraft<Draft | undefined>(getDraftKey(path), undefined);
  useEffect(() => {
    void controller.reload();
    // An event may name the file by its real path, so any change causes a read.
    return addSourceListener(() => controller.reload());
  }, [controller]);
  const version = file?.version ?? null;
  return {
    path,
    isLoaded: file !== undefined,
    error: saveError ?? readError,
    text: draft?.text ?? file?.text ?? '',
    savedText: file?.text,
    exists: Boolean(file),
    isReadOnly: Boolean(file?.isReadOnly),
    isDirty: Boolean(draft),
    isSaving: Boolean(pendingSave),
    hasConflict: file !== undefined && draft !== undefined && draft.baseVersion !== version,
    setText: (text) => controller.setText(text),
    save: () => controller.save(),
    overwrite() {
      if (draft) controller.setText(draft.text, version);
      return controller.save();
    },
    discardChanges: () => controller.discardChanges(),
  };
}

export const hasDraft = (path: string): boolean => readDraft(path) !== undefined;

/** Saves the unsaved text of each of `paths`. Resolves to the first path that could not be saved, if any. */
export async function saveDrafts(paths: string[]): Promise<string | undefined> {
  const results = await Promise.all(paths.map((path) => getController(path).save()));
  return paths[results.indexOf(false)];
}
