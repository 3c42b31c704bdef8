import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { InputError } from './errors.ts';
import { getLineNumber, truncateLine } from './text.ts';

const MAX_TEXT_BYTES = 16 * 1024 * 1024;

/** UTF-8 and the Windows code pages: WHATWG encoding names by chardet's names. */
const DETECTABLE_ENCODINGS: Record<string, string> = {
  'utf-8': 'utf-8',
  cp874: 'windows-874',
  cp932: 'shift_jis',
  cp949: 'euc-kr',
  gb18030: 'gb18030',
  big5hkscs: 'big5',
  ...Object.fromEntries([0, 1, 2, 3, 4, 5, 6, 7, 8].map((digit) => [`cp125${digit}`, `windows-125${digit}`])),
};
/** A few accented letters fit several code pages equally well, and score below this. */
const MIN_CONFIDENCE = 0.1;

export interface DecodedText {
  /** Without a byte order mark, and with `\n` line endings. */
  text: string;
  /** The WHATWG name, such as `utf-8`, `utf-16le` or `windows-1252`. */
  encoding: string;
  /** The bytes are neither valid UTF-8 nor UTF-16 with a byte order mark. */
  isLegacy: boolean;
}

/** Decodes the content of any text file. `encodeEdit` is its inverse. */
export function decodeBytes(bytes: Uint8Array): DecodedText {
  const bomEncoding = getBOMEncoding(bytes);
  const isLegacy = !bomEncoding?.startsWith('utf-16') && !isUtf8(bytes);
  const encoding = bomEncoding ?? (isLegacy ? detectLegacyEncoding(bytes) : 'utf-8');
  return { text: new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n'), encoding, isLegacy };
}

export function decodeText(bytes: Uint8Array): string {
  return decodeBytes(bytes).text;
}

/** The detector takes 100 ms to start, so it is loaded on first use. */
function detectLegacyEncoding(bytes: Uint8Array): string {
  const { chardet }: typeof import('jschardet') = createRequire(import.meta.url)('jschardet');
  const includeEncodings = Object.keys(DETECTABLE_ENCODINGS);
  const { encoding, confidence } = chardet.detect(bytes, { includeEncodings, compatNames: false });
  return (confidence >= MIN_CONFIDENCE && DETECTABLE_ENCODINGS[encoding ?? '']) || 'windows-1252';
}

/** Whether the first 8,000 bytes contain a NUL byte that is not part of UTF-16 text. */
export function isBinaryData(bytes: Uint8Array): boolean {
  return bytes.subarray(0, 8000).includes(0) && !getBOMEncoding(bytes)?.startsWith('utf-16');
}

export function assertTextSize(byteCount: number, file: string): void {
  if (byteCount > MAX_TEXT_BYTES)
    throw new InputError('file-too-large', `${file} is larger than the 16 MB limit for a text file.`);
}

/** Reads a file that a user wrote. Synchronous, because for many small files that is several times faster. */
export function readTextFile(file: string): DecodedText {
  assertTextSize(statSync(file).size, file);
  const bytes = readFileSync(file);
  if (isBinaryData(bytes.subarray(0, 4))) {
    const message = `${file} has a NUL byte at its start: it is binary, or UTF-16 without a byte order mark.`;
    throw new InputError('not-text', message, 'Save it as UTF-8.');
  }
  return decodeBytes(bytes);
}

export function readText(file: string): string {
  return readTextFile(file).text;
}

/** The warning for a file with `isLegacy`, at the first line whose text depends on the encoding. */
export function describeLegacyEncoding({ text, encoding }: DecodedText): { line: number; message: string } {
  const line = getLineNumber(text, Math.max(0, text.search(encoding === 'utf-8' ? /\uFFFD/ : /\P{ASCII}/u)));
  const description =
    encoding === 'utf-8' ? 'has invalid UTF-8 bytes' : `is not UTF-8, and is read as ${encoding}`;
  const lineText = truncateLine(text.split('\n')[line - 1] ?? '');
  return { line, message: `This file ${description}: "${lineText}". Save it as UTF-8.` };
}
