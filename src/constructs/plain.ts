import { formatPath, isObject, setOwn, type Json, type Path } from '../model/json.js';
import { LIMITS } from '../model/yaml/limits.js';
import { BuildError } from './user-code.js';

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** A copy of a program's value as JSON data. What JSON would change in silence is refused. */
export function toPlain(value: unknown, path: Path = []): Json {
  const refuse = (problem: string, fix: string): never => {
    throw new BuildError(`${formatPath(path) || 'an object'} ${problem}`, fix);
  };
  if (path.length > LIMITS.nesting) refuse('nests too deeply', 'look for a value that contains itself');
  if (value === null || typeof value === 'boolean') return value;
  if (typeof value === 'string')
    return /\p{Surrogate}/u.test(value) ? refuse('has half a surrogate pair', 'cut text at whole characters') : value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : refuse(`is ${value}`, 'give a finite number');
  if (Array.isArray(value)) return Array.from(value, (item, i) => toPlain(item, [...path, i]));
  if (!isPlainObject(value)) {
    return refuse(
      `is ${value === undefined ? 'undefined' : `a ${value.constructor.name}`}`,
      'use text, numbers, booleans, lists and plain objects',
    );
  }
  const copy: Record<string, Json> = {};
  for (const [key, child] of Object.entries(value))
    if (child !== undefined) setOwn(copy, key, toPlain(child, [...path, key]));
  return copy;
}
