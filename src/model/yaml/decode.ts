import type { Report } from '../diagnostic.js';

/** The text of a file saved as UTF-8 or UTF-16, with or without a byte order mark. Other bytes are refused. */
export function decodeText(bytes: Uint8Array, file: string, report: Report): string | undefined {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lossy = new TextDecoder(encoding).decode(bytes);
    const line = lossy.slice(0, lossy.indexOf('\ufffd')).split('\n').length;
    report.error(
      'yaml/encoding',
      { file, line },
      `the file is not valid ${encoding.toUpperCase()}`,
      'save it as UTF-8',
    );
    return undefined;
  }
}

function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}
