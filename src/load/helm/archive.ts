import { gunzipSync } from 'node:zlib';
import type { FileSet } from '../tools/folder.js';

const BLOCK = 512;
/** Helm's own limit is 100 MiB. */
const LARGEST = 256 * 2 ** 20;

/** The files of a packaged chart, without the folder that holds them. They are only looked at, never unpacked to disk. */
export function readArchive(bytes: Buffer): FileSet {
  const tar = gunzipSync(bytes, { maxOutputLength: LARGEST });
  const files = new Map<string, Buffer>();
  let longName: string | undefined;
  for (let at = 0; at + BLOCK <= tar.length && tar[at] !== 0;) {
    const field = (start: number, length: number): string =>
      tar.toString('utf8', at + start, at + start + length).replace(/\0.*/s, '');
    const [size, type] = [parseInt(field(124, 12), 8), field(156, 1)];
    if (!(size >= 0)) throw new Error('it is not a tar archive');
    const content = tar.subarray(at + BLOCK, at + BLOCK + size);
    if (type === '0' || type === '') {
      const name = longName ?? [field(345, 155), field(0, 100)].filter(Boolean).join('/');
      files.set(name.replace(/^(\.\/)?[^/]*\//, ''), content);
    }
    // A PAX or GNU entry names the file after it.
    if (type === 'x') longName = /^\d+ path=(.*)$/m.exec(content.toString())?.[1];
    else longName = type === 'L' ? content.toString().replace(/\0.*/s, '') : undefined;
    at += BLOCK * (1 + Math.ceil(size / BLOCK));
  }
  return files;
}
