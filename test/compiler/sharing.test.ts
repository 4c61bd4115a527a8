import { ApiObject, Chart } from 'cdk8s';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Cluster, Component, Fact, Fleet, Unit } from '../../src/index.js';
import { compiled, tryCompile } from '../support/fleet.js';
import { configMap } from '../support/objects.js';
import { tempFolder } from '../support/project.js';

/** A cluster for each value of the property `p`, in this order, and one unit for all. */
function fleetWith(values: readonly string[], props, fleet = new Fleet({ name: 'demo' })) {
  values.forEach((p, i) => new Cluster(fleet, `c${i}`, { properties: { p } }));
  new Unit(fleet, 'site', { clusters: 'all', ...props });
  return fleet;
}

function delivered(values: readonly string[], valueOf, props = {}) {
  const objects = (context) => [configMap('site', { value: valueOf(context) })];
  const result = compiled(fleetWith(values, { objects, ...props }));
  return values.map((_, i) => result.objects(`c${i}`)[0].data.value);
}

const CHANGES: [string, (text: string) => string, string][] = [
  ['lowers', (text) => text.toLowerCase(), 'EU'],
  ['replaces dots in', (text) => text.replaceAll('.', '-'), 'eu.west'],
  ['takes a part of', (text) => text.split('/')[0], 'eu/west'],
  ['cuts', (text) => `web-${text}`.slice(0, 253), 'x'.repeat(260)],
  ['trims', (text) => text.trim(), 'eu\n'],
  ['indents', (text) => text.replaceAll('\n', '\n  '), 'two\nlines'],
  ['quotes', (text) => JSON.stringify({ text }), 'say "hi"'],
  ['has a default for', (text) => text || 'none', ''],
];

test.each(CHANGES)('a builder that %s a late value gives each cluster its own', (_, change, other) => {
  expect(delivered(['us', other], ({ cluster }) => change(cluster.late('p')))).toEqual([change('us'), change(other)]);
});

test('a cluster gets what it would get from a build of its own', () => {
  const values = fc.array(fc.string({ unit: fc.constantFrom(...'aB1.-/ "\n'), maxLength: 4 }), { minLength: 1 });
  const changes = fc.subarray(CHANGES.map(([, change]) => change));
  fc.assert(
    fc.property(values, changes, (texts, steps) => {
      const change = (text) => steps.reduce((changed, step) => step(changed), text);
      expect(delivered(texts, ({ cluster }) => change(cluster.late('p')))).toEqual(texts.map(change));
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('a late value in a name costs no rebuild', () => {
  let builds = 0;
  const objects = ({ cluster }) => (builds++, [configMap(`site-${cluster.late('p')}`)]);
  const result = compiled(fleetWith(['a', 'b', 'c'], { objects }));
  expect([result.objects('c2')[0].metadata.name, builds]).toEqual(['site-c', 2]);
});

test('a stand-in that a builder keeps for its next run is never delivered', () => {
  let kept;
  const objects = ({ cluster }) => [configMap('site', { value: (kept ??= cluster.late('p')) })];
  expect(tryCompile(fleetWith(['a', 'b'], { objects })).errors).toMatchObject([
    { code: 'unit/build-failed', message: expect.stringContaining('data.value'), clusters: ['c0', 'c1'] },
  ]);
});

test('a cluster with a fact does not get the build of one that needs none', () => {
  const needs = (cluster) => (cluster.property('p') ? { mq: Fact.known(cluster.property('p')) } : {});
  expect(delivered(['', 'nats'], ({ facts }) => facts.mq ?? 'none', { needs })).toEqual(['none', 'nats']);
});

test('a builder that changes a fact in place changes it for nobody else', () => {
  const needs = (cluster) => ({ hosts: Fact.known(cluster.property('p').split(',')) });
  expect(delivered(['a,b', 'a'], ({ facts }) => facts.hosts.pop(), { needs })).toEqual(['b', 'a']);
});

test.each([
  ['objects returns nothing', { objects: () => undefined }, 'objects returns no list'],
  ['objects is asynchronous', { objects: async () => [configMap('c')] }, 'objects returns no list'],
  ['build returns a plain object', { build: () => configMap('c') }, 'build returns plain objects'],
  ['build returns a list of them', { build: () => [configMap('c')] }, 'build returns plain objects'],
])('it is an error, not an empty unit, when %s', (_, props, words) => {
  expect(tryCompile(fleetWith(['a'], props)).errors).toMatchObject([
    { code: 'unit/build-failed', message: expect.stringContaining(words) },
  ]);
});

test('a builder that adds to the fleet in place of its chart is an error, not an empty unit', () => {
  const fleet = new Fleet({ name: 'demo', outdir: tempFolder() });
  fleetWith(['a'], { build: () => void new ApiObject(new Chart(fleet, 'app'), 'c', configMap('c')) }, fleet);
  expect(() => fleet.synth()).toThrow(/sharing\.test\.ts:\d+: error: Unit "site" cannot be built: Cannot add children/);
});

test('a library that asks for the clusters before all are declared is told so', () => {
  class Early extends Component {
    constructor(scope) {
      super(scope, 'early');
      this.clusters('all');
    }
  }
  expect(() => new Early(new Fleet({ name: 'demo' }))).toThrow(/sharing\.test\.ts:\d+: .*from expand\(\)/);
});
