import { describe, expect, test } from 'vitest';
import type { StatusCollectorSpec, StatusRequest } from '../../src/model/specs/status-request.js';
import { combinedStatuses, reportedStates, type Returned } from '../../src/operate/combined-status.js';
import { kind } from '../support/fleet.js';
import { codes, fromYaml } from './support.js';

const object = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' };
const STATUSES = { a: { ready: 3, zone: 'x' }, b: { ready: '1', zone: 'y' }, c: { ready: 2, zone: 'x' }, d: {} };

function returned(request: Partial<StatusRequest>, statuses: Record<string, any> = STATUSES): Returned[] {
  return Object.entries(statuses).map(([cluster, status]) => ({
    ...{ fleet: 'demo', cluster, request: { policy: 'p', object, ...request }, desired: { spec: { replicas: 3 } } },
    live: status && { status, updated: '2026-01-01T00:00:00Z' },
  }));
}
const collect = (spec: StatusCollectorSpec, statuses?: Record<string, any>) =>
  combinedStatuses(returned({ collectors: { it: spec } }, statuses))[0]!.results[0]!;
const of = (...types: ('SUM' | 'AVG' | 'MIN' | 'MAX')[]) =>
  types.map((type) => ({ name: type, type, subject: 'returned.status.ready' }));
const COUNT = { name: 'n', type: 'COUNT' } as const;

describe('a collector', () => {
  test('filters, selects and keeps to its limit', () => {
    const select = [
      { name: 'wec', def: 'inventory.name' },
      { name: 'year', def: 'propagation.lastReturnedUpdateTimestamp.getFullYear()' },
    ];
    const filter = 'has(returned.status.ready) && int(returned.status.ready) < obj.spec.replicas';
    expect(collect({ filter, select })).toMatchObject({
      columnNames: ['wec', 'year'],
      rows: [
        ['b', 2026],
        ['c', 2026],
      ],
      errors: [],
    });
    expect(collect({ select, limit: 1 })).toMatchObject({ rows: [['a', 2026]], rowsOverLimit: 3 });
  });

  test('gives the time of the last write as text, also to group by', () => {
    const time = { name: 'at', def: 'propagation.lastReturnedUpdateTimestamp' };
    expect(collect({ select: [time], limit: 1 })).toMatchObject({ rows: [['2026-01-01T00:00:00Z']], errors: [] });
    expect(collect({ groupBy: [time], combinedFields: [COUNT] }).rows).toEqual([['2026-01-01T00:00:00Z', 4]]);
  });

  test('groups and aggregates, reads a number in text, and leaves out a cluster with an error', () => {
    const groupBy = [{ name: 'zone', def: 'returned.status.zone' }];
    const { rows, errors } = collect({ groupBy, combinedFields: [COUNT, ...of('SUM', 'AVG', 'MIN', 'MAX')] });
    expect(rows).toEqual([
      ['x', 2, 5, 2.5, 2, 3],
      ['y', 1, 1, 1, 1, 1],
    ]);
    expect(errors[0]).toMatchObject({ cluster: 'd', column: 'zone' });
  });

  test('over no cluster that has the object gives each aggregate’s identity', () => {
    const combinedFields = [COUNT, ...of('SUM', 'AVG', 'MIN', 'MAX')];
    expect(collect({ combinedFields }, { a: undefined }).rows).toEqual([[0, 0, 'NaN', '+Inf', '-Inf']]);
  });
});

test('the reported state is that of the one cluster, or a merge where that is wanted', () => {
  const stalled = { type: 'Progressing', reason: 'ProgressDeadlineExceeded' };
  const two = {
    a: { replicas: 3, unavailableReplicas: 1 },
    b: { replicas: 2, conditions: [{ type: 'Available' }, stalled] },
  };
  expect(reportedStates(returned({ reportedState: 'singleton' }, { a: two.a }))).toMatchObject([{ status: two.a }]);
  expect(reportedStates(returned({ reportedState: 'singleton' }, two))).toMatchObject([
    { status: null, problem: expect.stringContaining('2 clusters') },
  ]);
  expect(reportedStates(returned({ reportedState: 'merged' }, two))[0]!.status).toMatchObject({
    replicas: 2,
    unavailableReplicas: 1,
    readyReplicas: 0,
    conditions: [stalled],
  });
});

test.each<[string[], object, string[]]>([
  [['it', 'misspelt'], { combinedFields: [COUNT] }, ['policy/unknown-collector']],
  [['it'], { select: [{ name: 'x', def: 'object.status' }] }, ['cel/invalid']],
  [['it'], { combinedFields: [{ name: 'x', type: 'SUM' }] }, ['input/invalid-value']],
  [[], { combinedFields: [{ name: 'x', type: 'SUM' }] }, []],
])('a policy that names %j, with the collector %j, gives %j', (statusCollectors, spec, expected) => {
  const apiVersion = 'control.kubestellar.io/v1alpha1';
  const { report } = fromYaml(
    kind('Cluster', 'a'),
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'app' } },
    { ...kind('StatusCollector', 'it', spec), apiVersion },
    {
      ...kind('BindingPolicy', 'p', { clusterSelectors: [{}], downsync: [{ resources: ['*'], statusCollectors }] }),
      apiVersion,
    },
  );
  expect(codes(report.diagnostics)).toEqual(expected);
});
