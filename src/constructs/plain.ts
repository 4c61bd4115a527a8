import { exactInteger, formatPath, isList, isObject, setOwn } from '../base/json.js';
import type { Json, JsonObject, Path } from '../base/json.js';
import { LIMITS } from '../syntax/yaml/limits.js';
import { BuildError } from './user-code.js';

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** A builder may sort or pop what it is given, which must not change the answer that its build is shared by. */
export function ownCopy(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(ownCopy);
  if (!isPlainObject(value)) return value;
  const copy: Record<string, unknown> = {};
  for (const key in value) setOwn(copy, key, ownCopy(value[key]));
  return copy;
}

/**
 * A copy of a program's value as JSON data. What JSON would change in silence is refused.
 * @param twin An earlier copy. A branch that is the same in both is taken from it, so that later passes know it.
 */
export function toPlain(value: unknown, twin?: Json): Json {
  return copyOf(value, [], twin);
}

/** Every built object passes through here, so one `path` is changed in place. */
function copyOf(value: unknown, path: (string | number)[], twin: Json | undefined): Json {
  if (path.length > LIMITS.nesting) throw refusal(path, 'nests too deeply', 'look for a value that contains itself');
  if (typeof value === 'string' && value === twin) return twin;
  if (typeof value === 'string' && value.isWellFormed()) return value;
  if (value === null || typeof value === 'boolean' || Number.isFinite(value)) return value as Json;
  if (Array.isArray(value)) return copyOfList(value, path, isList(twin) ? twin : undefined);
  if (isPlainObject(value)) return copyOfMap(value, path, isObject(twin) ? twin : undefined);
  if (typeof value === 'bigint' && value >= -(2n ** 63n) && value < 2n ** 64n) return exactInteger(value);
  if (typeof value === 'string') throw refusal(path, 'has half a surrogate pair', 'cut text at whole characters');
  if (typeof value === 'bigint') throw refusal(path, 'has more than 64 bits', 'give a smaller number, or text');
  if (typeof value === 'number') throw refusal(path, `is ${value}`, 'give a finite number');
  const kind = value === undefined ? 'undefined' : `a ${(value as object).constructor.name}`;
  throw refusal(path, `is ${kind}`, 'use text, numbers, booleans, lists and plain objects');
}

function copyOfList(list: readonly unknown[], path: (string | number)[], twin?: readonly Json[]): Json {
  const copy: Json[] = [];
  let isSame = list.length === twin?.length;
  for (let i = 0; i < list.length; i++) {
    path.push(i);
    copy.push(copyOf(list[i], path, twin?.[i]));
    path.pop();
    isSame &&= copy[i] === twin?.[i];
  }
  return twin && isSame ? twin : copy;
}

function copyOfMap(map: Record<string, unknown>, path: (string | number)[], twin?: JsonObject): Json {
  const copy: Record<string, Json> = {};
  const twinKeys = twin ? Object.keys(twin) : [];
  let size = 0;
  let isSame = true;
  for (const key of Object.keys(map)) {
    const value = map[key];
    if (value === undefined) continue;
    const known = key === twinKeys[size++] ? twin?.[key] : undefined;
    path.push(key);
    const child = copyOf(value, path, known);
    path.pop();
    setOwn(copy, key, child);
    isSame &&= child === known;
  }
  return twin && isSame && size === twinKeys.length ? twin : copy;
}

function refusal(path: Path, problem: string, fix: string): BuildError {
  return new BuildError(`${formatPath(path) || 'an object'} ${problem}`, fix);
}
