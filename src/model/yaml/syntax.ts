import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type Document, type Node } from 'yaml';
import type { Path } from '../json.js';
import { LIMITS } from './limits.js';

export interface YamlProblem {
  readonly line: number;
  readonly message: string;
  readonly fix: string;
}

export interface Syntax {
  readonly root: Node | null;
  readonly lineAt: (offset: number) => number;
  readonly problems: readonly YamlProblem[];
}

const MOST_REPAIRS = 100;
const OPENERS_PAST_LIMIT = new RegExp(`^[^"'#\\n]{0,200}?(?:[[{]|- ){${LIMITS.nesting * 5}}`, 'm');

/** Parses one document and leaves every scalar as text. */
export function parseSyntax(text: string, repairs = 0): Syntax {
  const runaway = OPENERS_PAST_LIMIT.exec(text);
  if (runaway) {
    const line = text.slice(0, runaway.index).split('\n').length;
    const message = `nesting is deeper than ${LIMITS.nesting} levels`;
    return { root: null, lineAt: () => line, problems: [{ line, message, fix: 'flatten the value' }] };
  }
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, lineCounter });
  const lineAt = (offset: number): number => Math.max(1, lineCounter.linePos(offset).line);
  const [error] = document.errors;
  if (!error) return { root: document.contents, lineAt, problems: [] };

  const repaired = repairs < MOST_REPAIRS && indentFlowCollection(text, document, error.pos[0]);
  const second = repaired && parseSyntax(repaired, repairs + 1);
  if (second && second.problems.length === 0) return second;
  // Later errors mostly follow from the first. The parser's quotes of the source are cut: they could be a secret.
  const message = error.message.replace(/(: |sequence |characters?:? ).*$/s, '$1').replace(/:? $/, '');
  const fix = 'check the indentation (spaces, not tabs), and quote text that has ": " or starts with a symbol';
  return { root: null, lineAt, problems: [{ line: lineAt(error.pos[0]), message: `invalid YAML: ${message}`, fix }] };
}

/** kubectl accepts a `{…}` whose later lines are indented only as far as its key. This indents them, lines unmoved. */
function indentFlowCollection(text: string, document: Document, errorAt: number): string | undefined {
  let start: number | undefined;
  try {
    visit(document, {
      Collection(_key, node) {
        if (!node.flow) return undefined;
        if (node.range && node.range[0] <= errorAt) start = node.range[0];
        return visit.SKIP;
      },
    });
  } catch {
    return undefined; // Nested beyond the stack.
  }
  if (start === undefined) return undefined;
  let depth = 0;
  for (const token of text.slice(start).matchAll(/"(?:[^"\\]|\\.)*"|(?<!\w)'[^']*'|\s#.*|[[\]{}]/g)) {
    depth += '[{'.includes(token[0]) ? 1 : ']}'.includes(token[0]) ? -1 : 0;
    if (depth > 0) continue;
    const end = start + token.index + 1;
    if (end < errorAt) return undefined;
    const padding = ' '.repeat(start - text.lastIndexOf('\n', start));
    return text.slice(0, start) + text.slice(start, end).replaceAll('\n', `\n${padding}`) + text.slice(end);
  }
  return undefined;
}

/** The line of the value at `path`, or of its nearest parent that exists. */
export function lineOf({ root, lineAt }: Syntax, path: Path): number {
  let node: unknown = root;
  let offset = root?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.source === String(step)) : undefined;
    const start: unknown = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : start;
  }
  return lineAt(offset);
}
