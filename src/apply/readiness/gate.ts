import { evaluateCel } from '../../model/cel.js';
import { getAt } from '../../model/json.js';
import { describeRef, isKind, type Manifest } from '../../model/manifest.js';
import type { Gate } from '../../model/specs/gate.js';
import { forExpression } from '../mask.js';
import { about, failed, READY, waiting, type Readiness } from './verdict.js';

const LONGEST_STATUS = 600;

/** Judges one `readyWhen` condition on the live object that it names. */
export function gateReadiness(gate: Gate, object: Manifest | undefined): Readiness {
  return about(describeRef(gate), object ? judge(gate, forExpression(object)) : waiting('does not exist'));
}

function judge({ expression, failure }: Gate, object: Manifest): Readiness {
  const failing = failure === undefined ? undefined : evaluateCel(failure, { object });
  if (failing && 'value' in failing && failing.value === true)
    return failed(`\`${failure}\` is true${seen(object, failure ?? '')}`);
  const result = evaluateCel(expression, { object });
  if ('error' in result) {
    const why = isKind(object, '', 'Secret') ? '' : ` (${result.error})`;
    return waiting(`\`${expression}\` has no value yet${why}${seen(object, expression)}`);
  }
  if (typeof result.value !== 'boolean') return failed(`\`${expression}\` gives neither true nor false`);
  return result.value ? READY : waiting(`\`${expression}\` is false${seen(object, expression)}`);
}

/** Only the status fields that the expression names, since others can hold credentials. */
function seen(object: Manifest, source: string): string {
  const named = [...source.matchAll(/\bstatus\.\??(\w+)/g)].map(([, key = '']) => [
    key,
    getAt(object, ['status', key]),
  ]);
  const status = JSON.stringify(Object.fromEntries(named), (key, value) =>
    /^last\w+Time$/.test(key) ? undefined : value,
  );
  if (status === '{}') return '';
  return `, with status ${status.length > LONGEST_STATUS ? `${status.slice(0, LONGEST_STATUS)}…` : status}`;
}
