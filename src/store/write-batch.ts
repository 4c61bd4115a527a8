import { mkdirSync, writeFileSync } from 'node:fs';

/** Folders to make, parents first, and then files to write as path and text in turn. */
export interface Batch {
  readonly folders: string[];
  readonly files: string[];
}

export function writeBatch({ folders, files }: Batch): void {
  // Recursive, because a parent may be in a batch that the other thread has not reached yet.
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  for (let i = 0; i < files.length; i += 2) writeFileSync(files[i] as string, files[i + 1] as string);
}
