import { getErrorMessage } from '../errors.ts';
import type { Image } from '../models/model.ts';
import { ToolError } from './tool.ts';

const IMAGE_TYPES: Image['mediaType'][] = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
/** Anthropic accepts 5 MB of base64. A larger image would stay in the history and fail every later request. */
const MAX_IMAGE_BYTES = 3_750_000;
const MAX_PDF_PAGES = 500;

/** Returns a PDF's text, or an image. The type is detected from `bytes`, not from the file extension. */
export async function readMedia(
  path: string,
  bytes: Buffer,
  vision: boolean,
  signal?: AbortSignal,
): Promise<string | Image> {
  const { fileTypeFromBuffer } = await import('file-type');
  const mime = (await fileTypeFromBuffer(bytes))?.mime;
  if (mime === 'application/pdf') {
    const pages = await readPdfPages(path, bytes, signal);
    return pages.map((page, index) => `[Page ${index + 1}]\n${page || '(no text)'}`).join('\n');
  }
  if (!mime?.startsWith('image/'))
    throw new ToolError(`${path} is a binary file, so it cannot be read as text.`);

  if (!vision) throw new ToolError(`${path} is an image, and this model has no vision. Tell the user so.`);
  const mediaType = IMAGE_TYPES.find((type) => type === mime);
  if (!mediaType) throw new ToolError(`${path} is ${mime}. Only PNG, JPEG, GIF and WebP images can be read.`);
  if (bytes.length > MAX_IMAGE_BYTES)
    throw new ToolError(`${path} is over the limit of 3.75 MB for an image. Ask for a smaller copy.`);
  return { mediaType, base64: bytes.toString('base64') };
}

/** The text of each page. Rejects with a `ToolError` if there is none. */
export async function readPdfPages(path: string, bytes: Buffer, signal?: AbortSignal): Promise<string[]> {
  const { extractText, getDocumentProxy } = await import('unpdf');
  const throwUnreadable = (error: unknown): never => {
    throw new ToolError(`${path} is a PDF that cannot be read: ${getErrorMessage(error)}`);
  };
  const options = { verbosity: 0, isEvalSupported: false };
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch(throwUnreadable);
  try {
    if (pdf.numPages > MAX_PDF_PAGES)
      throw new ToolError(`${path} is over the limit of ${MAX_PDF_PAGES} pages for a PDF.`);
    const { text: pages } = await extractText(pdf).catch(throwUnreadable);
    signal?.throwIfAborted();
    if (!pages.some((page) => page.trim()))
      throw new ToolError(`${path} is a PDF without text, such as a scan. Ask for its pages as images.`);
    return pages.map((page) => page.trim());
  } finally {
    await pdf.loadingTask.destroy();
  }
}
