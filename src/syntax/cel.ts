import { createRequire } from 'node:module';
import type * as Cel from '@marcbachmann/cel-js';
import { memoize, once } from '../base/collections.js';
import { exactInteger, isList, isObject, type Json } from '../base/json.js';
import { messageOf } from '../base/text.js';
import { celGoFunctions, regularExpression, timeAsText } from './cel-functions.js';

export type CelNode = Cel.ASTNode;

export type CelResult = { readonly value: Json } | { readonly error: string; readonly missingField: boolean };

// Most fleets have no CEL, and synthesis is synchronous.
const library = once(() => createRequire(__filename)('@marcbachmann/cel-js') as typeof Cel);

const STRING_OR_COMMENT =
  /\b[bB]?[rR](?:"""[^]*?"""|'''[^]*?'''|"[^"]*"|'[^']*')|("""|'''|"|')(?:\\[^]|[^\\])*?\1|\/\/.*/g;

/** `source` with spaces in the place of its strings and comments, so that what is left is syntax. */
export function blankedCel(source: string): string {
  return source.replace(STRING_OR_COMMENT, (text) => (text.startsWith('//') ? ' ' : '_').padEnd(text.length));
}

/** Puts `text` in the place of a span of an expression. */
export interface CelEdit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The spans are those of `source`, and do not overlap. */
export function editedCel(source: string, edits: readonly CelEdit[]): string {
  return edits
    .toSorted((a, b) => b.start - a.start)
    .reduce((edited, { start, end, text }) => edited.slice(0, start) + text + edited.slice(end), source);
}

/** The library lets no function be replaced. So ours have this before their names, and calls are renamed to match. */
const OURS = 'celGo_';
const FUNCTION_NAME = /\w+(?=\s*\()/g;

const plain = memoize((source: string) => library().parse(source));
const replacements = once(() => Object.entries(celGoFunctions((source, v) => plain(source)({ v }))));
const replaced = once(() => new Set(replacements().flatMap(([signature]) => signature.match(FUNCTION_NAME))));

function callingOurs(source: string): string {
  const calls = [...blankedCel(source).matchAll(FUNCTION_NAME)].filter(([name]) => replaced().has(name));
  const edits = calls.map(({ index }) => ({ start: index, end: index, text: OURS }));
  return editedCel(source, edits);
}

/** The library's `has` takes only a chain of names, so `has(a[0].b)` becomes `(a[0].celGo_has("b"))`. */
function withAnyHas(source: string): string {
  const startOf = (node: CelNode): CelNode => (node.op === '.' || node.op === '.?' ? startOf(node.args[0]) : node);
  const edits = nodesOf(celSyntaxTree(source)).flatMap((node) => {
    const [tested] = node.op === 'call' && node.args[0] === 'has' && node.args[1].length === 1 ? node.args[1] : [];
    if (tested?.op !== '.' || startOf(tested).op === 'id') return [];
    const field = tested.args[1];
    return [
      { start: node.start, end: node.start + 'has'.length, text: '' },
      { start: tested.end - field.length, end: tested.end, text: `${OURS}has("${field}")` },
    ];
  });
  return editedCel(source, edits);
}

function hasField(map: Map<string, unknown> | object, field: string): boolean {
  return map instanceof Map ? map.has(field) : Object.hasOwn(map, field);
}

const environment = memoize((variables: string): Cel.Environment => {
  const env = new (library().Environment)({ enableOptionalTypes: true, homogeneousAggregateLiterals: false });
  for (const name of variables.split(',')) env.registerVariable(name, 'dyn');
  for (const [signature, handler] of replacements())
    env.registerFunction(signature.replace(FUNCTION_NAME, `${OURS}$&`), handler as (...args: unknown[]) => unknown);
  // Expressions are checked under the library's names, and its `string` takes no times.
  for (const type of ['Timestamp', 'Duration'])
    env.registerFunction(`string(google.protobuf.${type}): string`, timeAsText);
  return env.registerFunction(`map.${OURS}has(string): bool`, hasField);
});

const programs = memoize((variables: string) =>
  memoize((source: string) => environment(variables).parse(callingOurs(withAnyHas(source)))),
);

const problems = memoize((variables: string) =>
  memoize((source: string): string => {
    try {
      const { valid, error } = environment(variables).check(withAnyHas(source));
      if (!valid) return firstLine(error);
      return (
        nodesOf(celSyntaxTree(source))
          .map((node) => literalProblem(node, source))
          .find(Boolean) ?? ''
      );
    } catch (error) {
      // A variable may not be named like one of CEL's own words.
      return firstLine(error);
    }
  }),
);

/** cel-go works out literal patterns and conversions beforehand, and refuses the whole expression for a bad one. */
function literalProblem(node: CelNode, source: string): string | undefined {
  const literal = childrenOf(node.args).at(-1);
  if (literal?.op !== 'value') return undefined;
  if (node.op === 'call') {
    const call = source.slice(node.start, node.end);
    const result = evaluateCel(`size([${call}])`, { object: null });
    return 'error' in result ? `${call} fails: ${result.error}` : undefined;
  }
  if (node.op !== 'rcall' || node.args[0] !== 'matches') return undefined;
  try {
    return void regularExpression(String(literal.args));
  } catch (error) {
    return `matches() takes RE2, which has no lookaround and no backreferences (${firstLine(error)})`;
  }
}

/** Why `source` is not a valid expression over these variables, if it is not. */
export function celProblem(source: string, variables: readonly string[] = ['object']): string | undefined {
  return problems(variables.join())(source) || undefined;
}

export const celSyntaxTree = memoize((source: string): CelNode => environment('object').parse(source).ast);

/** The nodes among a node's `args`. */
export function childrenOf(args: unknown): CelNode[] {
  if (Array.isArray(args)) return args.flatMap(childrenOf);
  return typeof args === 'object' && args !== null && 'op' in args ? [args as CelNode] : [];
}

function nodesOf(node: CelNode): CelNode[] {
  return [node, ...childrenOf(node.args).flatMap(nodesOf)];
}

/** Neither Flux nor the OCM agent has these. */
const OWN_METHODS = ['bind', 'json', 'hex', 'base64', 'at'];
const RELATIONS = ['<', '<=', '>', '>=', 'in'];

/** Names what fleetc accepts in a valid expression and its cel-go consumers do not, if there is any such thing. */
export function beyondCelGo(source: string): string | undefined {
  const syntax = blankedCel(source);
  const depthOfOperator = (node: CelNode): number => {
    const { end } = childrenOf(node.args)[0] as CelNode;
    const before = syntax.slice(0, end + syntax.slice(end).search(/[^\s)]/));
    return before.split('(').length - before.split(')').length;
  };
  const beyond = (node: CelNode): string | undefined => {
    const [first, second] = childrenOf(node.args);
    const isBare = (operators: readonly string[]): boolean =>
      second !== undefined && operators.includes(second.op) && depthOfOperator(second) === depthOfOperator(node);
    if (node.op === 'rcall' && OWN_METHODS.includes(node.args[0]))
      return `${node.args[0] === 'bind' ? 'cel' : 'bytes'}.${node.args[0]}()`;
    if (node.op === '?:' && isBare(['?:'])) return 'a ?: without parentheses in the middle of another';
    if (['==', '!='].includes(node.op) && isBare(RELATIONS)) return `a comparison without parentheses after ${node.op}`;
    if (node.op === '!_' && first?.op === '-_') return '!-';
    const literal = syntax.slice(node.start, node.end);
    const tooLarge =
      typeof node.args === 'bigint' && node.args >= 2n ** 63n && !/-\s*$/.test(syntax.slice(0, node.start));
    return node.op === 'value' && (tooLarge || literal.startsWith('0X')) ? `the number ${literal}` : undefined;
  };
  return nodesOf(celSyntaxTree(source)).map(beyond).find(Boolean);
}

/** Errors can quote the data: mask them where that could be a Secret. */
export function evaluateCel(source: string, variables: Readonly<Record<string, Json>>): CelResult {
  try {
    return { value: fromCel(programs(Object.keys(variables).join())(source)(toCel(variables) as Cel.Context)) };
  } catch (error) {
    const message = firstLine(error);
    return { error: message, missingField: message.startsWith('No such key') };
  }
}

function firstLine(error: unknown): string {
  return messageOf(error).replaceAll(OURS, '').split('\n')[0] ?? '';
}

/** Kubernetes hands CEL whole numbers as `int`, which the library spells as bigint. */
function toCel(value: Json | undefined): unknown {
  if (Number.isInteger(value) && Math.abs(value as number) < 2 ** 63) return BigInt(String(value));
  if (isList(value)) return value.map(toCel);
  if (!isObject(value)) return value;
  const fields = Object.entries(value).filter(([, child]) => child !== undefined);
  // The library would take a plain object with the key `constructor` for an instance of some class.
  return new Map(fields.map(([key, child]) => [key, toCel(child)]));
}

function fromCel(value: unknown): Json {
  if (typeof value === 'bigint') return exactInteger(value);
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number' && Number.isFinite(value)) return value;
  if (Array.isArray(value)) return value.map(fromCel);
  if (value instanceof Map) return fromCel(Object.fromEntries(value));
  if (isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, fromCel(child)]));
  }
  // An unsigned integer is an object around its number.
  const other = timeAsText(value) ?? (value as object | undefined)?.valueOf();
  if (typeof other === 'string' || typeof other === 'bigint') return fromCel(other);
  throw new Error('the result is not a JSON value');
}
