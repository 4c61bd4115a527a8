import { expect, test } from 'vitest';
import { Cluster, Fact, Fleet, Unit, type UnitProps } from '../../src/index.js';
import { tryCompile } from '../support/fleet.js';
import { useLiveFleets } from '../support/live-fleet.js';
import { describeWith, KUBE } from '../support/needs.js';

const ref = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name });
const configMap = (name: string, data: object) => ({
  ...{ apiVersion: 'v1', kind: 'ConfigMap', data },
  metadata: { namespace: 'default', name, labels: { app: 'web' } },
});

test.each<[UnitProps['shows'], RegExp]>([
  [{ a: { ...ref('a'), kind: 'Secret', expression: 'object.data' } }, /a Secret cannot be shown/],
  [{ a: { ...ref('a'), expression: 'size(objects)' } }, /write CEL over the variable "object"/],
  [{ a: { ...ref('a'), labels: { app: 'web' }, expression: '1' } }, /name or labels, not both/],
])('a unit cannot show %j', (shows, fix) => {
  const fleet = new Fleet({ name: 'demo' });
  new Unit(fleet, 'web', { clusters: [new Cluster(fleet, 'one')], objects: [configMap('a', {})], shows });
  expect(tryCompile(fleet).errors.map((error) => error.fix)).toEqual([expect.stringMatching(fix)]);
});

describeWith(KUBE, 'fleetc status', () => {
  const { fleet } = useLiveFleets(['one']);

  test('says how each unit stands, and goes on past a cluster that cannot be read', async () => {
    const live = fleet('demo');
    const program = (edited: boolean) => (scope: Fleet) => {
      const clusters = [new Cluster(scope, 'one')];
      const unit = (name: string, props: UnitProps<any> = {}) =>
        new Unit(scope, name, { clusters, objects: [configMap(name, {})], ...props });
      const shows = {
        count: { apiVersion: 'v1', kind: 'ConfigMap', labels: { app: 'web' }, expression: 'size(objects)' },
        field: { ...ref('web'), expression: 'object.data.missing' },
        object: { ...ref('missing'), expression: 'object.data' },
        text: { ...ref('web'), expression: 'object.data.text' },
      };
      unit('web', { shows, objects: [configMap('web', { text: 'red\u001b[31m\nline' })] });
      unit('edited', { objects: [configMap('edited', { edited: String(edited) })] });
      unit('broken', { readyWhen: [{ ...ref('web'), expression: 'false', failure: 'true' }] });
      unit('later', { needs: { address: Fact.serviceAddress('one', { namespace: 'default', name: 'db' }) } });
      unit('old', { retire: 'delete' });
      if (!edited) return;
      const far = [new Cluster(scope, 'no-context')];
      unit('far', { clusters: far });
      unit('gone', { clusters: far, retire: 'delete', shows });
    };
    live.synth(program(false));
    await live.apply();
    live.synth(program(true));

    const all = await live.cli('status', '--format', 'json');
    const states = JSON.parse(all.stdout).units.map(({ unit, state }: any) => `${unit} ${state}`);
    expect(states).toEqual([
      'far unknown',
      'gone retired',
      'broken failed',
      'edited waiting',
      'later held',
      'old retired',
      'web ready',
    ]);
    expect(all.status).toBe(2);
    expect(await live.cli('status', '--unit', 'web,old')).toEqual({
      status: 0,
      stdout: 'one  old  retired\none  web  ready    count=3  field=-  object=-  text=red\\u001b[31m line\n',
      stderr: '1 of 1 unit ready.\n',
    });
    await expect(live.status('wbe')).rejects.toThrow('no unit\'s name starts with "wbe"');
  });
});
