import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hostedHubSet } from '../../fleets/leaf-hubs/hosted-hub-set.js';
import { Cluster, LeafHubs, type Fleet, type LeafHubsProps } from '../../src/index.js';
import { codes, onDisk } from '../libraries/support.js';
import { yaml } from '../support/fleet.js';
import { writeFiles } from '../support/project.js';
import { hostedAs } from './fixtures.js';

const FLEET = { delivery: { hub: 'hub' }, repository: { url: 'https://git.example.com/f.git' } };
const images = ['r.example/multicluster-operators-channel:1', 'r.example/registration:1'];
const release = { channel: 'release-2.5', csv: 'advanced-cluster-management.v2.5.1', images };
const DISABLED = { labels: { vendor: 'OpenShift', hoh: 'disabled' } };

/** A standalone and a hosted cluster, both with this metadata. */
const program =
  (metadata: object = {}, props: Partial<LeafHubsProps> = {}, hub = {}) =>
  (fleet: Fleet) => {
    const managed = (name: string, annotations?: object) => ({
      ...{ apiVersion: 'cluster.open-cluster-management.io/v1', kind: 'ManagedCluster' },
      metadata: { name, annotations, labels: { vendor: 'OpenShift' }, ...metadata },
    });
    writeFiles(fleet.directory, { 'clusters.yaml': yaml(managed('c1'), managed('c2', hostedAs('ns1/hc1'))) });
    fleet.load('clusters.yaml');
    new Cluster(fleet, 'hub', hub);
    new Cluster(fleet, 'local-cluster');
    new LeafHubs(fleet, 'hoh', {
      ...{ hub: 'hub', kafka: 'existing', pullSecret: 'existing', optional: true, hostedHubSet },
      ...{ acm: release, mce: release, hostingNamespace: 'clusters', ...props },
    });
  };
const works = (disk: ReturnType<typeof onDisk>) =>
  Object.entries(disk.files()).filter(([, text]) => text.includes('kind: ManifestWork'));
const KEPT = ['leaf-hub/no-longer-eligible', 'leaf-hub/no-longer-eligible'];

test.each([DISABLED, { labels: {} }])(
  'a cluster that stops being eligible keeps its works, and gets no more: %j',
  (metadata) => {
    const disk = onDisk(FLEET);
    disk.synth(program());
    const before = works(disk);
    expect(before).toHaveLength(3);
    for (const run of [1, 2])
      expect(codes(disk.synth(program(metadata, { optional: false }))), `run ${run}`).toEqual(KEPT);
    expect(works(disk)).toEqual(before);
    expect(disk.tree().unitNames('c1')).toEqual(['hoh-hub-subscription']);
  },
);

test.each([
  ['c2 loses its annotations', { annotations: {} }],
  ['c2 loses them as it is disabled', { annotations: {}, ...DISABLED }],
  ['c1 becomes hosted', { annotations: hostedAs('ns1/other') }],
])('a change of mode deletes no work until the cluster is retired: %s', (_name, metadata) => {
  const disk = onDisk(FLEET);
  disk.synth(program());
  const before = works(disk);
  for (const retire of [undefined, 'orphan'] as const)
    expect(codes(disk.synth(program(metadata, { retire })))).toContain('leaf-hub/mode-changed');
  expect(works(disk)).toEqual(before);
  expect(codes(disk.synth(program({}, { retire: 'delete' })))).toEqual([]);
  expect(codes(disk.synth(program(metadata)))).not.toContain('leaf-hub/mode-changed');
});

test('retiring it takes them off, and they stay off when retire goes', () => {
  const disk = onDisk(FLEET);
  disk.synth(program());
  expect(codes(disk.synth(program(DISABLED, { retire: 'delete' })))).toEqual([]);
  const retired = disk.files();
  disk.synth(program(DISABLED, { retire: 'delete' }));
  expect(disk.files()).toEqual(retired);
  expect(disk.synth(program(DISABLED))).toEqual([]);
  expect(works(disk)).toEqual([]);
});

test('a cluster that never got a work gets none after it is disabled', () => {
  const disk = onDisk(FLEET);
  disk.synth(program({}, { acm: undefined }));
  expect(disk.synth(program(DISABLED))).toEqual([]);
  expect(works(disk)).toEqual([]);
});

test('without the lock, the works of a cluster that is no longer eligible are not dropped', () => {
  const disk = onDisk(FLEET);
  disk.synth(program());
  rmSync(disk.lock, { recursive: true });
  expect(codes(disk.synth(program(DISABLED)))).toContain('lock/unrecorded-unit');
  expect(works(disk)).toHaveLength(3);
});

test('a ManagedCluster that is being deleted loses its works, also those on its hosting cluster', () => {
  const disk = onDisk(FLEET);
  disk.synth(program());
  expect(codes(disk.synth(program({ deletionTimestamp: '2026-01-01T00:00:00Z' })))).toEqual([]);
  expect(works(disk)).toEqual([]);
  expect(disk.tree().unit('local-cluster', 'hoh-hub-hosting-c2').retire).toBe('delete');
  expect(disk.tree().unitNames('hub')).not.toContain('hoh-mark-c2');
});

test.each([
  ['direct', undefined, ['hoh-mark-c2']],
  ['direct', false, []],
  ['flux', undefined, []],
])('with a %s hub and markHosted %s, the marks are %j', (delivery, markHosted, expected) => {
  const disk = onDisk(FLEET);
  expect(codes(disk.synth(program({}, { markHosted }, { delivery })))).toEqual([]);
  expect(
    disk
      .tree()
      .unitNames('hub')
      .filter((unit) => unit.includes('mark')),
  ).toEqual(expected);
});

test('a function of the cluster that throws is reported', () => {
  const diagnostics = onDisk(FLEET).synth(program({}, { hostingNamespace: (cluster) => cluster.property('home') }));
  expect(codes(diagnostics)).toContain('leaf-hub/settings-failed');
});
