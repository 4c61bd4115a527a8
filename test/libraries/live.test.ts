import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hostedAs } from '../leaf-hub/fixtures.js';
import { kind, yaml } from '../support/fleet.js';
import { useLiveFleets } from '../support/live-fleet.js';
import { describeWith, KUBE, upstream } from '../support/needs.js';
import { readFiles, writeFiles } from '../support/project.js';

const OCM = 'cluster.open-cluster-management.io/v1';
const SLOW = { timeout: 400_000 };

describeWith([...KUBE, 'upstream'], 'KubeStellar and OCM files beside real API servers', () => {
  const { on, fleet } = useLiveFleets(['hub', 'edge']);
  function project(name: string) {
    const { root, cli } = fleet(name);
    const run = async (...args: string[]) => {
      const { status, stdout, stderr } = await cli(...args);
      expect(status, stdout + stderr).toBe(0);
      return stdout;
    };
    return { root, cli, run };
  }

  test('status prints what the collectors and the singleton make of the live statuses', SLOW, async () => {
    const { root, cli, run } = project('shop');
    const control = (type: string, name: string, spec: object) => ({
      ...kind(type, name, spec),
      apiVersion: 'control.kubestellar.io/v1alpha1',
    });
    const labels = { app: 'web' };
    const web = {
      ...{ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { namespace: 'default', name: 'web' } },
      spec: {
        replicas: 3,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web:1' }] } },
      },
    };
    const ready = 'returned.status.readyReplicas';
    const files = (objectNames: string[], matchLabels: object = { name: 'edge' }) => ({
      'fleets/shop/all.yaml': yaml(
        ...['hub', 'edge'].map((name) => kind('Cluster', { name, labels: { name } })),
        web,
        control('StatusCollector', 'short', {
          filter: `${ready} < obj.spec.replicas`,
          select: [{ name: 'wec', def: 'inventory.name' }],
          limit: 5,
        }),
        control('StatusCollector', 'sum', {
          combinedFields: [{ name: 'ready', type: 'SUM', subject: ready }],
          limit: 5,
        }),
        control('BindingPolicy', 'all', {
          clusterSelectors: [{}],
          downsync: [{ objectNames, statusCollectors: ['sum', 'short'] }],
        }),
        control('BindingPolicy', 'one', {
          clusterSelectors: [{ matchLabels }],
          downsync: [{ objectNames, wantSingletonReportedState: true }],
        }),
      ),
    });
    writeFiles(root, files(['web']));
    await run('synth');
    await run('apply', '--yes');
    await on('hub').setStatus(web, { replicas: 3, readyReplicas: 3 });
    await on('edge').setStatus(web, { replicas: 3, readyReplicas: 1 });
    expect((await cli('status')).stdout.split('\n\n').slice(1)).toEqual([
      'Deployment default/web, combined for all\n  short:\n    wec\n    edge\n  sum:\n    ready\n    4',
      'Deployment default/web, as reported by edge\n  {"readyReplicas":1,"replicas":3}\n',
    ]);
    const { combinedStatuses } = JSON.parse((await cli('status', '--format', 'json')).stdout);
    expect(combinedStatuses).toMatchObject([{ policy: 'all', results: [{ rows: [['edge']] }, { rows: [[4]] }] }]);

    writeFiles(root, files(['web'], {}));
    await run('synth');
    expect((await cli('status', '--cluster', 'edge')).stdout).toContain('it goes to 2 clusters');

    writeFiles(root, files(['other']));
    await run('synth');
    await run('apply', '--yes', '--allow-empty');
    expect(await on('edge').list('apps/v1', 'Deployment')).toEqual([]);
  });

  test('an imported hub gives what its export gives, and follows a cluster into deletion', SLOW, async () => {
    const hub = on('hub');
    hub.kubectl(
      'apply',
      '--server-side',
      '-f',
      upstream('ocm', '0000_00_clusters.open-cluster-management.io_managedclusters.crd.yaml'),
    );
    hub.kubectl('wait', '--for=condition=Established', '--timeout=120s', 'crd', '--all');
    hub.rediscover();
    const managed = (name: string, annotations: object, vendor = 'OpenShift') => ({
      ...{ apiVersion: OCM, kind: 'ManagedCluster', spec: { hubAcceptsClient: true } },
      metadata: {
        name,
        labels: { vendor },
        annotations: { ...annotations, note: 'hunter2' },
        finalizers: ['example.com/hold'],
      },
    });
    const clusters = [
      managed('local-cluster', {}),
      managed('bergen', hostedAs('ns/bergen')),
      managed('oslo', { team: 'a' }),
    ];
    const report = (cluster: object, cpu: string, lastTransitionTime: string) =>
      hub.setStatus(cluster, {
        ...{ allocatable: { cpu }, capacity: { cpu } },
        conditions: [
          {
            type: 'ManagedClusterJoined',
            status: 'True',
            reason: 'Joined',
            message: lastTransitionTime,
            lastTransitionTime,
          },
        ],
      });
    for (const [i, cluster] of clusters.entries())
      await report(await hub.create(cluster), String(16 * (i + 1)), '2026-01-01T00:00:00Z');

    const release = { channel: 'c', csv: 'advanced-cluster-management.v2.5.1' };
    const service = {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: '{{ .channelService }}' },
      spec: { ports: [{ port: 443 }] },
    };
    const celExpressions = [
      'int(managedCluster.status.allocatable.cpu) >= 32 && managedCluster.metadata.annotations["team"] == "a"',
      'managedCluster.status.conditions.exists(c, c.type == "ManagedClusterJoined")',
    ];
    const sources = yaml(
      kind('Fleet', 'hubs', { delivery: { hub: 'hub' } }),
      kind('Cluster', 'hub'),
      kind('LeafHubs', 'hoh', {
        ...{ hub: 'hub', kafka: 'existing', pullSecret: 'existing', acm: release, mce: release },
        ...{ hostingNamespace: 'clusters', hostedHubSet: { objects: [service] } },
      }),
      { ...kind('ManagedClusterSetBinding', 'default', { clusterSet: 'default' }), apiVersion: OCM },
      {
        ...kind('Placement', 'large', {
          predicates: [
            {
              requiredClusterSelector: {
                labelSelector: { matchLabels: { vendor: 'OpenShift' } },
                celSelector: { celExpressions },
              },
            },
          ],
        }),
        apiVersion: OCM,
      },
      kind('Binding', 'large', { placement: 'large', units: ['default'] }),
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'large' } },
    );
    const [imported, exported] = [project('hubs'), project('hubs')];
    const refresh = ['clusters', 'fleets/hubs', '--from', 'ocm', '--context', 'hub'];
    const written = ({ root }: typeof imported) => readFiles(join(root, 'dist'));
    const synthBoth = async () => {
      writeFiles(exported.root, { 'fleets/hubs/export.yaml': hub.kubectl('get', 'managedclusters', '-o', 'yaml') });
      await Promise.all([imported.run('synth'), exported.run('synth')]);
      expect(written(imported)).toEqual(written(exported));
      return Object.keys(written(imported));
    };
    for (const { root } of [imported, exported]) writeFiles(root, { 'fleets/hubs/fleet.yaml': sources });
    await imported.run(...refresh);
    const units = [
      'hoh-hub-hosting-bergen.local-cluster',
      'hoh-hub-subscription.oslo',
      'default.oslo',
      'hoh-mark-bergen',
    ];
    const paths = units.map((unit) => `hubs/clusters/hub/${unit}/manifests.yaml`);
    expect(await synthBoth()).toEqual(expect.arrayContaining(paths));
    expect(JSON.stringify(readFiles(join(imported.root, 'fleets')))).not.toMatch(/hunter2|2026-01/);

    await report(clusters[2]!, '48', '2026-02-02T00:00:00Z');
    await imported.run(...refresh, '--check');

    // A field that the cluster no longer reports goes. Only a cluster that reports nothing at all keeps its status.
    const setStatus = (status: object) =>
      hub.kubectl(
        'patch',
        'managedcluster',
        'oslo',
        '--subresource=status',
        '--type=merge',
        '-p',
        JSON.stringify({ status }),
      );
    setStatus({ allocatable: null, capacity: null });
    expect((await imported.cli(...refresh)).stdout).toContain('silent   oslo: it reports no status');
    await imported.run('synth');
    expect(Object.keys(written(imported))).toContain(paths[2]);
    setStatus({ allocatable: { cpu: '48' }, clusterClaims: [{ name: 'pci', value: 'yes' }] });
    await imported.run(...refresh);
    setStatus({ clusterClaims: null });
    expect((await imported.cli(...refresh)).stdout).toContain('oslo: status.clusterClaims removed');
    expect(readFiles(join(imported.root, 'fleets'))['hubs/clusters/oslo.yaml']).not.toMatch(/pci|capacity/);

    await hub.remove(clusters[1]);
    expect(await imported.cli(...refresh)).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/bergen: it is being deleted\n.*bergen: its hub is deleting it/),
    });
    expect((await synthBoth()).filter((path) => /clusters\/hub\/.*bergen/.test(path))).toEqual([]);
  });
});
