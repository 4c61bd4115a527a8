import { JSON_HEADER, YAML_HEADER } from './tree-format.js';

/** Whether fleetc rendered this text. */
export function hasOurHeader(text: string): boolean {
  // Git may have checked the file out with CRLF.
  const start = text.slice(0, 2 * YAML_HEADER.length).replaceAll('\r', '');
  return start.startsWith(YAML_HEADER) || start.startsWith(JSON_HEADER);
}
