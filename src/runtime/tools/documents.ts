import { type FileEntry, Uint8ArrayReader, ZipReader } from '@zip.js/zip.js';
import Papa from 'papaparse';
import readXlsxFile from 'read-excel-file/universal';
import { fromXml } from 'xast-util-from-xml';
import { readPdfPages } from './media.ts';

type XmlNode = ReturnType<typeof fromXml>['children'][number];

const MAX_XML_BYTES = 16 * 1024 * 1024;
/** The parts of a DOCX or PPTX file that have its text. */
const TEXT_PART =
  /^(word\/(document|header|footer|footnotes|endnotes)|ppt\/(slides\/slide|notesSlides\/notesSlide))\d*\.xml$/;
const SEPARATORS: Record<string, string> = { p: '\n', br: '\n', cr: '\n', tab: '\t' };

/** The text of a PDF, XLSX, DOCX or PPTX file, or undefined for another type. Rejects if the file is corrupt or too large. */
export async function extractDocumentText(path: string, bytes: Buffer): Promise<string | undefined> {
  const signature = bytes.toString('latin1', 0, 4);
  if (signature === '%PDF') return (await readPdfPages(path, bytes)).join('\n');
  if (signature !== 'PK\x03\x04') return undefined;
  const reader = new ZipReader(new Uint8ArrayReader(new Uint8Array(bytes)), { useWebWorkers: false });
  const parts = (await reader.getEntries()).filter(
    (entry): entry is FileEntry => !entry.directory && entry.filename.endsWith('.xml'),
  );
  if (parts.reduce((sum, part) => sum + part.uncompressedSize, 0) > MAX_XML_BYTES)
    throw new Error(`${path} has more than 16 MB of XML`);
  if (parts.some(({ filename }) => filename === 'xl/workbook.xml')) return extractWorkbookText(bytes);
  const getSortKey = ({ filename }: FileEntry): string => filename.replace('notesSlides', 'slidesNotes');
  const textParts = parts
    .filter(({ filename }) => TEXT_PART.test(filename))
    .sort((a, b) => getSortKey(a).localeCompare(getSortKey(b), 'en', { numeric: true }));
  const texts = await Array.fromAsync(textParts, async (part) =>
    fromXml(new TextDecoder().decode(await part.arrayBuffer()))
      .children.map(extractXmlText)
      .join(''),
  );
  return texts.length > 0 ? texts.join('') : undefined;
}

/** Each sheet as CSV. If there are several, each follows a line with its name. */
async function extractWorkbookText(bytes: Buffer): Promise<string> {
  const sheets = await readXlsxFile(new Uint8Array(bytes).buffer);
  const formatSheet = ({ sheet, data }: (typeof sheets)[number]): string =>
    (sheets.length > 1 ? `[${sheet}]\n` : '') + Papa.unparse(data, { newline: '\n' });
  return sheets.map(formatSheet).join('\n');
}

/** Joins a paragraph's runs, which may split a word. Properties (`pPr`) declare tab stops, and have no text. */
function extractXmlText(node: XmlNode): string {
  if (node.type !== 'element') return '';
  const name = node.name.replace(/^\w+:/, '');
  if (name === 't') return node.children.map((child) => ('value' in child ? child.value : '')).join('');
  return name === 'pPr' ? '' : node.children.map(extractXmlText).join('') + (SEPARATORS[name] ?? '');
}
