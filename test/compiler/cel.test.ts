import { expect, test } from 'vitest';
import { beyondCelGo, celProblem, evaluateCel } from '../../src/syntax/cel.js';

const object = {
  phase: 'Ready',
  wide: 'Ünï😀code İ',
  empty: '',
  padded: '\u0085 a\ufeff',
  large: 1e21,
  data: { constructor: 1 },
  items: [{ ip: null, inner: { a: 1 } }, {}],
  time: '2026-07-01T10:00:00.123456789+02:00',
};

// Each value is the one that cel-go gives.
test.each([
  ['object.phase.matches("(?i)^ready$")', true],
  ['"12".matches("^[[:digit:]]+$") && object.wide.matches("\\\\p{Lu}")', true],
  ['object.wide.matches("^....code")', true],
  ['object.wide.lowerAscii() + object.wide.upperAscii()', 'Ünï😀code İÜNï😀CODE İ'],
  ['object.padded.trim()', 'a\ufeff'],
  ['[object.wide.indexOf("code"), object.wide.lastIndexOf("c"), object.wide.indexOf("c", 2)]', [4, 4, 4]],
  ['[object.phase.indexOf("y", 9), object.phase.indexOf("", 9), object.empty.indexOf("a", 0)]', [-1, 5, -1]],
  ['object.wide.substring(1, 4)', 'nï😀'],
  ['object.wide.split("", 5)', ['Ü', 'n', 'ï', '😀', 'code İ']],
  ['[string(999999.5), string(1000000.0), string(0.00001), string(3)]', ['999999.5', '1e+06', '1e-05', '3']],
  ['[has(object.items[0].ip), has(object.items[1].ip), has(object.items[0].inner.a)]', [true, false, true]],
  ['[has( (object["data"] . constructor) ), has({"a": 1}.a), has({"a": 1}.constructor)]', [true, true, false]],
  ['!has(object.items.filter(i, has([i][0].inner))[0].b) && has((object.items + [])[0].ip)', true],
  [
    '[timestamp("2026-01-01T00:00:10Z"), string(timestamp("2026-01-01T00:00:00.250Z"))]',
    ['2026-01-01T00:00:10Z', '2026-01-01T00:00:00.25Z'],
  ],
  ['[duration("1h"), duration("0"), string(duration("-1.5s")), 1u]', ['3600s', '0s', '-1.5s', 1]],
  ['{"seconds": 1, "nanos": 2}', { seconds: 1, nanos: 2 }],
  ['bool("T") && int("+5") == 5 && double("1e3") == 1000.0', true],
  ['"constructor" in object.data && size(object.data) == 1', true],
  ['[timestamp(object.time).getHours(), timestamp(object.time).getMinutes("-03:30")]', [8, 30]],
  ['timestamp("2026-03-08T09:30:00Z").getHours("America/New_York")', 5],
  ['duration("-1.5s") + duration("1s") == duration("-0.5s") && duration("0") == duration("0s")', true],
  [`"int(" + r'\\d' + """trim(")""" + string(1) // int(`, 'int(\\dtrim(")1'],
])('%s is %j', (source, value) => {
  expect(celProblem(source)).toBeUndefined();
  expect(beyondCelGo(source)).toBeUndefined();
  expect(evaluateCel(source, { object })).toEqual({ value });
});

test.each([
  'int(object.empty)',
  'uint(object.empty)',
  'int(object.large) > 0',
  'object.phase.substring(6)',
  'object.large.trim()',
  'has(object.items[2].ip)',
  'has(object.items[1].inner.a)',
])('%s has no value, as in cel-go', (source) =>
  expect(evaluateCel(source, { object })).toMatchObject({ error: expect.not.stringContaining('celGo') }),
);

test.each([
  ['object.phase.matches("^(?!Failed)")', 'RE2'],
  ['object.phase.matches("(a)\\\\1")', 'RE2'],
  ['duration(object.age) > duration("1d")', 'duration("1d") fails'],
  ['timestamp("2026-02-30T00:00:00Z") < timestamp(object.time)', 'cannot be converted to timestamp'],
  ['object.phase.replace("a", "b") == ""', 'replace'],
])('%s is refused by name', (source, reason) => expect(celProblem(source)).toContain(reason));

test.each([
  ['cel.bind(p, object.phase, p == "Ready")', 'cel.bind()'],
  ['bytes(object.phase).base64() != ""', 'bytes.base64()'],
  ['(object.a) ? (object.b) ? true : (false) : false', 'a ?: without parentheses in the middle of another'],
  ['object.a ? (object.b ? true : false) : object.c ? true : false', undefined],
  ['true == object.a < 2', 'a comparison without parentheses after =='],
  ['true == (object.a < 2)', undefined],
  ['object.a == 0X1F', 'the number 0X1F'],
])('what cel-go lacks in %s is %j', (source, name) => {
  expect(celProblem(source)).toBeUndefined();
  expect(beyondCelGo(source)).toBe(name);
});
