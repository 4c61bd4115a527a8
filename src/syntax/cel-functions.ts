import { createRequire } from 'node:module';
import type * as Re2 from 're2js';
import { memoize, once } from '../base/collections.js';

// The CEL library answers these functions as JavaScript would. Flux and the OCM agent use cel-go, whose answers count.

/** Evaluates an expression over `v` with the library's own functions. */
type BuiltIn = (source: string, v: unknown) => unknown;

const re2 = once(() => createRequire(__filename)('re2js') as typeof Re2);

/** Throws if `pattern` is not RE2. */
export const regularExpression = memoize((pattern: string): Re2.RE2JS => re2().RE2JS.compile(pattern));

const TIMESTAMP = 'google.protobuf.Timestamp';
const CALENDAR = ['Date', 'DayOfMonth', 'DayOfWeek', 'DayOfYear', 'FullYear', 'Hours', 'Minutes', 'Month', 'Seconds'];

/** The texts that Go converts to each type. JavaScript also takes "", "0b1" and more. */
const SPELLING = {
  int: /^[-+]?\d+$/,
  uint: /^\d+$/,
  double: /^([-+]?((\d+(_\d+)*\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)|nan)$/i,
  timestamp: /^\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$/,
  duration: /^[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)$/,
};

function cannotConvert(type: string): never {
  throw new Error(`the value cannot be converted to ${type}`);
}

function spelt(type: keyof typeof SPELLING, value: unknown): unknown {
  return typeof value !== 'string' || SPELLING[type].test(value) ? value : cannotConvert(type);
}

/** Go counts code points where JavaScript counts halves of them. */
function slice(text: string, start: bigint, end?: bigint): string {
  const points = [...text];
  const [from, to] = [Number(start), Number(end ?? points.length)];
  if (from < 0 || from > to || to > points.length) throw new Error('the index is out of range');
  return points.slice(from, to).join('');
}

function find(method: 'indexOf' | 'lastIndexOf', text: string, part: string, from?: bigint): bigint {
  const points = [...text];
  if (from !== undefined && from < 0) throw new Error('the index is out of range');
  if (part !== '' && from !== undefined && from >= points.length) return -1n;
  const found = text[method](part, from === undefined ? undefined : points.slice(0, Number(from)).join('').length);
  return BigInt(found < 0 ? found : [...text.slice(0, found)].length);
}

function split(text: string, separator: string, limit = -1n): string[] {
  const parts = separator === '' ? [...text] : text.split(separator);
  if (limit < 0 || parts.length <= limit) return parts;
  const whole = Number(limit) - 1;
  return whole < 0 ? [] : [...parts.slice(0, whole), parts.slice(whole).join(separator)];
}

/** Go's `%g`, which has an exponent from a million up and below 0.0001. */
function formatDouble(value: number): string {
  const [digits, exponent] = value.toExponential().split('e');
  if (Number(exponent) >= -4 && Number(exponent) < 6) return Object.is(value, -0) ? '-0' : String(value);
  return `${digits}e${exponent?.replace(/^([-+])(\d)$/, '$10$2')}`;
}

/** A timestamp or a duration as cel-go prints it, and nothing for any other value. */
export function timeAsText(value: unknown): string | undefined {
  if (value instanceof Date) return value.toISOString().replace(/\.?0*Z$/, 'Z');
  const { seconds, nanos } = Object(value) as { seconds?: unknown; nanos: number };
  // An expression can make a plain map with the key `seconds`, which is no duration.
  if (typeof seconds !== 'bigint' || Object.getPrototypeOf(value) === Object.prototype) return undefined;
  return `${(Number(seconds * 10n ** 9n + BigInt(nanos)) / 1e9).toFixed(9).replace(/\.?0*$/, '')}s`;
}

function parseTimestamp(text: string): Date {
  const day = (spelt('timestamp', text) as string).slice(0, 10);
  // JavaScript takes February 30 for a day in March.
  return new Date(day).toJSON()?.startsWith(day) && new Date(text).toJSON()
    ? new Date(text)
    : cannotConvert('timestamp');
}

/** The moment whose UTC clock shows what the clock in `zone` does, which is a name or an offset such as `+02:00`. */
function inZone(moment: Date, zone: string): Date {
  const offset = zone.includes(':')
    ? zone
    : moment.toLocaleString('en-US', { timeZone: zone, timeZoneName: 'longOffset' }).replace(/.*GMT/, '');
  const [hours = 0, minutes = 0] = offset.replace(/^[-+]/, '').split(':').map(Number);
  return new Date(moment.getTime() + (offset.startsWith('-') ? -1 : 1) * (hours * 60 + minutes) * 60_000);
}

/** By signature, what replaces the library's function of that name. */
export function celGoFunctions(builtIn: BuiltIn): Record<string, (...args: never[]) => unknown> {
  const calendar = CALENDAR.flatMap((field) => {
    const get = (value: unknown): unknown => builtIn(`v.get${field}()`, value);
    return [
      [`${TIMESTAMP}.get${field}(): int`, get],
      [`${TIMESTAMP}.get${field}(string): int`, (moment: Date, zone: string) => get(inZone(moment, zone))],
      [`google.protobuf.Duration.get${field}(): int`, get],
    ];
  });
  return {
    'string.matches(string): bool': (text: string, pattern: string) => regularExpression(pattern).matcher(text).find(),
    'string.lowerAscii(): string': (text: string) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()),
    'string.upperAscii(): string': (text: string) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()),
    'string.trim(): string': (text: string) => text.replace(/^\p{White_Space}+|\p{White_Space}+$/gu, ''),
    'string.indexOf(string): int': find.bind(null, 'indexOf'),
    'string.indexOf(string, int): int': find.bind(null, 'indexOf'),
    'string.lastIndexOf(string): int': find.bind(null, 'lastIndexOf'),
    'string.lastIndexOf(string, int): int': find.bind(null, 'lastIndexOf'),
    'string.substring(int): string': slice,
    'string.substring(int, int): string': slice,
    'string.split(string): list<string>': split,
    'string.split(string, int): list<string>': split,
    'bytes.string(): string': (bytes: Uint8Array) => builtIn('v.string()', bytes),
    'string(dyn): string': (value: unknown) => {
      if (value instanceof Uint8Array) return new TextDecoder('utf8', { fatal: true, ignoreBOM: true }).decode(value);
      return Number.isFinite(value)
        ? formatDouble(value as number)
        : (timeAsText(value) ?? builtIn('string(v)', value));
    },
    'bool(dyn): bool': (value: unknown) => builtIn('bool(v)', value === 'T' || value === 'F' ? value === 'T' : value),
    // Adding zero checks the range.
    'int(dyn): int': (value: unknown) => builtIn('int(v) + 0', spelt('int', value)),
    'uint(dyn): uint': (value: unknown) =>
      Number(value) < 0 ? cannotConvert('uint') : builtIn('uint(v)', spelt('uint', value)),
    'double(dyn): double': (value: unknown) => {
      if (typeof value !== 'string') return builtIn('double(v)', value);
      const number = builtIn('double(v)', (spelt('double', value) as string).replaceAll('_', ''));
      return Number.isFinite(number) || !/\d/.test(value) ? number : cannotConvert('double');
    },
    [`timestamp(dyn): ${TIMESTAMP}`]: (value: unknown) =>
      typeof value === 'string' ? parseTimestamp(value) : builtIn('timestamp(v)', value),
    'duration(string): google.protobuf.Duration': (text: string) => {
      const size = (spelt('duration', text) as string).replace(/^[-+]/, '').replace(/^0$/, '0s');
      // The library reads a negative fraction of a second in a form that its own sums get wrong.
      return builtIn(text.startsWith('-') ? 'duration("0s") - duration(v)' : 'duration(v)', size);
    },
    ...(Object.fromEntries(calendar) as object),
  };
}
