import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { describeWith } from '../support/needs.js';
import { fleetc, project, ROOT } from '../support/project.js';
import { chart, crd, fleetWith, isolate, parsed, run, sorted } from './support.js';

const named = (apiVersion: string, kind: string, name: string, namespace?: string, rest = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...rest,
});
const description = 'Says how it is done: see "docs", #1.\n\n  * `{{ a }}` – or not. '.repeat(12);
const fields = Array.from({ length: 1400 }, (_, i) => [`field${i}`, { type: 'string', description }]);
const panels = Array.from({ length: 600 }, (_, id) => ({
  id,
  legend: '{{ pod }} {{- instance }}',
  expr: 'up{job="$job"}',
}));
const dashboards = Array.from({ length: 16 }, (_, i) =>
  named('v1', 'ConfigMap', `dashboard-${i}`, 'shop', { data: { 'board.json': JSON.stringify({ panels }, null, 2) } }),
);
const RBAC = 'rbac.authorization.k8s.io/v1';

const FILES = {
  'crd.yaml': stringify(crd('Widget', 'Namespaced', Object.fromEntries(fields))),
  'dashboards.yaml': stringify({ apiVersion: 'v1', kind: 'ConfigMapList', items: dashboards }),
  'names.yaml': [
    named(RBAC, 'ClusterRole', 'system:aggregated:view'),
    named(RBAC, 'Role', 'app::leader', 'shop'),
    named(RBAC, 'Role', 'app::leader', 'other'),
    named('v1', 'Service', 'web', 'shop', { spec: { ports: [{ port: 80 }] } }),
    named('serving.knative.dev/v1', 'Service', 'web', 'shop'),
    named('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'redis', 'shop', {
      spec: {
        interval: '10m',
        chart: { spec: { chart: 'redis', version: '1.x', sourceRef: { kind: 'HelmRepository', name: 'charts' } } },
        values: { image: { tag: 7.2 }, host: '{{ .Release.Name }}.${domain}', off: null, empty: {}, mode: '0755' },
      },
    }),
  ]
    .map((each) => `---\n${stringify(each, { version: '1.1' })}`)
    .join(''),
};
const below = (folder: string) =>
  Object.fromEntries(Object.entries(FILES).map(([name, text]) => [`${folder}/${name}`, text]));

describeWith(['helm', 'kustomize'], 'real inputs', () => {
  isolate();

  test.each([
    {
      tool: 'helm' as const,
      args: ['template', '--include-crds'],
      files: chart(
        {
          'crds/crd.yaml': FILES['crd.yaml'],
          'files/dashboards.yaml': FILES['dashboards.yaml'],
          'files/names.yaml': FILES['names.yaml'],
          'templates/dashboards.yaml': '{{ .Files.Get "files/dashboards.yaml" }}',
          'templates/names.yaml': '{{ .Files.Get "files/names.yaml" }}',
        },
        'app',
      ),
      unit: { helm: { chart: 'app' } },
    },
    {
      tool: 'kustomize' as const,
      args: ['build'],
      files: { ...below('app'), 'app/kustomization.yaml': stringify({ resources: Object.keys(FILES) }) },
      unit: { kustomize: 'app' },
    },
  ])('large and odd objects reach dist/ as $tool prints them', async ({ tool, args, files, unit }) => {
    expect(FILES['crd.yaml'].length).toBeGreaterThan(1.4e6);
    expect(FILES['dashboards.yaml'].length).toBeGreaterThan(1e6);
    const root = project({ ...files, ...fleetWith(unit) });
    const { status, stderr } = await fleetc(root, ['synth', '.']);
    expect(stderr).not.toContain('error');
    expect(status).toBe(0);
    const written = parsed(readFileSync(join(root, 'dist/demo/clusters/a/app/manifests.yaml'), 'utf8'));
    expect(written).toHaveLength(23);
    expect(sorted(written)).toEqual(sorted(parsed(run(tool, ...args, join(root, 'app')))));
    expect(written.find(({ kind }) => kind === 'HelmRelease')).toEqual(parsed(FILES['names.yaml']).at(-1));
  });

  test('the example is current, and has no warning', async () => {
    const result = await fleetc(ROOT, ['synth', 'examples/migration', '--out', 'examples/migration/dist', '--check']);
    expect(result).toMatchObject({ status: 0, stderr: '' });
  });
});
