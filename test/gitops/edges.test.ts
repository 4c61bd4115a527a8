import { expect, test } from 'vitest';
import { Cluster, Fact, Unit } from '../../src/index.js';
import { compiled } from '../support/fleet.js';
import { configMap, fleetWith, gateOn } from './support.js';

const GATES = {
  'no gate': [],
  'a gate': [gateOn(configMap('base'), 'object.data.name == "base"')],
  'a gate on the whole object': [gateOn(configMap('base'), 'size(object) > 1')],
};

function twoUnits(delivery: string, target: string, gate: keyof typeof GATES) {
  const [, hub] = delivery.split('hub by ') as [string, 'direct'?];
  const fleet = fleetWith({ delivery: hub ? { hub: 'two' } : (delivery as 'flux') });
  new Cluster(fleet, 'two', { delivery: hub });
  const base = new Unit(fleet, 'base', { clusters: [target], readyWhen: GATES[gate], objects: [configMap('base')] });
  new Unit(fleet, 'app', {
    clusters: ['one'],
    after: [base.on(target)],
    needs: { mine: Fact.known('x') },
    objects: ({ facts }) => [{ ...configMap('app'), data: { facts: JSON.stringify(facts) } }],
  });
  return fleet;
}

test.each([
  ['direct', 'two', 'a gate'],
  ['argocd', 'one', 'no gate'],
  ['flux', 'one', 'a gate'],
  ['hub by direct', 'one', 'a gate'],
  ['hub by direct', 'two', 'no gate'],
] as const)('%s waits by itself for a unit on %s with %s', (delivery, target, gate) => {
  const { held, facts } = compiled(twoUnits(delivery, target, gate)).unit('one', 'app').entry;
  expect([held, facts]).toEqual([undefined, []]);
});

test.each([
  ['argocd', 'one', 'a gate'],
  ['argocd', 'two', 'no gate'],
  ['flux', 'one', 'a gate on the whole object'],
  ['flux', 'two', 'no gate'],
  ['hub by flux', 'one', 'no gate'],
  ['hub by argocd', 'one', 'a gate'],
] as const)('under %s an edge to a unit on %s with %s is a latched fact', (delivery, target, gate) => {
  const held = compiled(twoUnits(delivery, target, gate));
  expect(held.unit('one', 'app').entry.held?.facts).toEqual([`unit base is ready on ${target}`]);
  expect(Object.keys(held.tree()).filter((path) => /\bapp\b/.test(path) && !path.startsWith('index/'))).toEqual([]);

  const lock = { [target]: { facts: { 'unit base is ready': true } } };
  const released = compiled(twoUnits(delivery, target, gate), { lock });
  expect(released.object('one', 'ConfigMap default/app').data).toEqual({ facts: '{"mine":"x"}' });
});
