import { memoize } from '../../base/collections.js';
import type { Gate } from '../../model/specs/gate.js';
import { beyondCelGo, celProblem, celSyntaxTree, childrenOf, editedCel } from '../../syntax/cel.js';
import type { CelEdit, CelNode } from '../../syntax/cel.js';
import { falseIfMissing } from './guard.js';

interface Edit extends CelEdit {
  /** The top-level field that becomes a variable. */
  readonly field: string;
}

/** `status`, if `node` is `object.status`. */
function topField(node: CelNode | undefined): string | undefined {
  return node?.op === '.' && node.args[0].op === 'id' && node.args[0].args === 'object' ? node.args[1] : undefined;
}

interface Translation {
  readonly text?: string;
  /** The top-level fields that it reads. */
  readonly fields?: readonly string[];
  readonly readsStatusAlone?: boolean;
  /** What Flux lacks, if there is no text. */
  readonly obstacle?: string;
}

function translate(source: string): Translation {
  const obstacle = celProblem(source) ?? beyondCelGo(source);
  if (obstacle) return { obstacle };
  const edits: Edit[] = [];
  const variables = new Set<string>();
  const replace = ({ start, end }: CelNode, field: string, text: string): void =>
    void edits.push({ start, end, field, text });
  // Flux takes an error for "not yet". That is as good as false only while nothing above negates or compares it.
  const visit = (node: CelNode, falseMeansWait: boolean): void => {
    const field = topField(node);
    const tested = node.op === 'call' && node.args[0] === 'has' ? topField(node.args[1][0]) : undefined;
    if (field) replace(node, field, field);
    else if (tested && falseMeansWait) replace(node, tested, `(${tested} != null)`);
    else if (tested) variables.add('object');
    else if (node.op === 'id') variables.add(node.args);
    else for (const child of childrenOf(node.args)) visit(child, falseMeansWait && ['&&', '||'].includes(node.op));
  };
  visit(celSyntaxTree(source), true);
  // A variable named like a macro's own, or like CEL's `type`, would mean something else.
  const clash = edits.find(({ field }) => variables.has(field) || celProblem('true', [field]));
  if (clash) return { obstacle: `a top-level field named "${clash.field}"` };
  if (variables.has('object')) return { obstacle: '`object` as a whole' };
  const text = editedCel(source, edits);
  // A comment would swallow what is put after the expression.
  const closed = text.includes('//') ? `${text}\n` : text;
  const fields = [...new Set(['metadata', ...edits.map(({ field }) => field)])];
  const readsStatusAlone = edits.length > 0 && edits.every(({ field }) => field === 'status');
  const problem = celProblem(closed, fields);
  return problem ? { obstacle: problem } : { text: closed, fields, readsStatusAlone };
}

const translated = memoize(translate);

/** Flux has no `object`: each top-level field is a variable. Nothing comes back if `source` needs the whole. */
export function toFluxCel(source: string): string | undefined {
  return translated(source).text;
}

/** Whether only an object that has a status can pass the gate. */
export function needsStatus({ expression }: Gate): boolean {
  return translated(expression).readsStatusAlone ?? false;
}

const guarded = memoize((source: string): Translation => {
  const obstacle = celProblem(source) ?? beyondCelGo(source);
  return obstacle ? { obstacle } : translated(falseIfMissing(source));
});

/** Flux asks this first, and waits if it fails. So it must be false while a field of a failed object is missing. */
export function toFluxFailure(source: string): string | undefined {
  return guarded(source).text;
}

/** Completes "Flux cannot evaluate ...", if there is something in this gate that it cannot. */
export function fluxObstacle({ expression, failure = 'false' }: Gate): string | undefined {
  const [ready, failed] = [translated(expression), guarded(failure)];
  // No expression can ask whether a variable exists, so the failure may read only those that a ready object has.
  const extra = failed.fields?.find((field) => field !== 'spec' && !ready.fields?.includes(field));
  return (
    ready.obstacle ?? failed.obstacle ?? (extra && `a failure that reads "${extra}" where the expression does not`)
  );
}

export function fluxCanCheck(gate: Gate): boolean {
  return fluxObstacle(gate) === undefined;
}
