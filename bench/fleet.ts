// The benchmark's fleet, 20 apps of 10 ordinary objects each, in every form that is timed.
import { stringify } from 'yaml';

export const APPS = Array.from({ length: 20 }, (_, i) => `app-${String(i).padStart(2, '0')}`);

/** Which objects name their cluster: one ConfigMap in each app, or all. */
export type Variety = 'one-in-ten' | 'every-object';

export function clusterNames(count: number): string[] {
  return Array.from({ length: count }, (_, i) => `cluster-${String(i).padStart(5, '0')}`);
}

export function labelsOf(index: number): Record<string, string> {
  return {
    env: index % 10 === 0 ? 'staging' : 'prod',
    region: ['eu-west', 'us-east', 'ap-south'][index % 3] as string,
  };
}

/** One app's objects, with `cluster` wherever the cluster's name goes. It is self-contained, so its source can be copied. */
export function appObjects(app: string, cluster: string, variety: Variety, tag = '1.4.2'): Record<string, unknown>[] {
  const labels = { 'app.kubernetes.io/name': app, 'app.kubernetes.io/part-of': 'shop' };
  const selector = { 'app.kubernetes.io/name': app };
  const own = variety === 'every-object' ? { ...labels, 'example.com/cluster': cluster } : labels;
  const metadata = { name: app, namespace: app, labels: own };
  const rbac = 'rbac.authorization.k8s.io';
  const container = {
    name: 'main',
    image: `example.com/shop/${app}:${tag}`,
    ports: [{ name: 'http', containerPort: 8080 }],
    envFrom: [{ configMapRef: { name: app } }, { configMapRef: { name: `${app}-site` } }],
    env: [{ name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } },
    readinessProbe: { httpGet: { path: '/ready', port: 'http' }, periodSeconds: 10 },
    securityContext: { runAsNonRoot: true, allowPrivilegeEscalation: false, readOnlyRootFilesystem: true },
  };
  const cpu = { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 70 } } };
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: app, labels: own } },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    {
      apiVersion: `${rbac}/v1`,
      kind: 'Role',
      metadata,
      rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'list', 'watch'] }],
    },
    {
      ...{ apiVersion: `${rbac}/v1`, kind: 'RoleBinding', metadata },
      roleRef: { apiGroup: rbac, kind: 'Role', name: app },
      subjects: [{ kind: 'ServiceAccount', name: app, namespace: app }],
    },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { LOG_LEVEL: 'info', PORT: '8080', TIMEOUT: '30s' } },
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { ...metadata, name: `${app}-site` },
      data: { CLUSTER: cluster, HOST: `${app}.${cluster}.example.com` },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector, ports: [{ name: 'http', port: 80, targetPort: 'http' }] },
    },
    {
      ...{ apiVersion: 'apps/v1', kind: 'Deployment', metadata },
      spec: {
        selector: { matchLabels: selector },
        template: { metadata: { labels }, spec: { serviceAccountName: app, containers: [container] } },
      },
    },
    {
      ...{ apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', metadata },
      spec: {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: app },
        minReplicas: 2,
        maxReplicas: 10,
        metrics: [cpu],
      },
    },
    {
      ...{ apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata },
      spec: {
        podSelector: { matchLabels: selector },
        policyTypes: ['Ingress'],
        ingress: [{ from: [{ podSelector: {} }], ports: [{ port: 8080 }] }],
      },
    },
  ];
}

export function documents(objects: readonly unknown[]): string {
  return objects.map((object) => `---\n${stringify(object, { aliasDuplicateObjects: false, lineWidth: 0 })}`).join('');
}

/** The fleet as YAML, by path below the project. `tagOf` gives each app's image tag. */
export function yamlFleet(clusters: number, variety: Variety, tagOf?: (app: string) => string): Record<string, string> {
  const own = (kind: string, metadata: object, spec?: object): object => ({
    apiVersion: 'fleetc.dev/v1',
    kind,
    metadata,
    spec,
  });
  const optIn = (object: Record<string, unknown>): object =>
    JSON.stringify(object).includes('{{')
      ? {
          ...object,
          metadata: { ...(object.metadata as object), annotations: { 'fleetc.dev/expand-templates': 'true' } },
        }
      : object;
  const apps = APPS.map((app) => [
    `fleets/bench/${app}.yaml`,
    documents(appObjects(app, '{{ .clusterName }}', variety, tagOf?.(app)).map(optIn)),
  ]);
  return {
    ...Object.fromEntries(apps),
    'fleets/bench/clusters.yaml': documents(
      clusterNames(clusters).map((name, i) => own('Cluster', { name, labels: labelsOf(i) })),
    ),
    'fleets/bench/binding.yaml': documents([own('Binding', { name: 'everywhere' }, { clusters: 'all', units: APPS })]),
  };
}

/** The first fleet again, written with constructs. */
export function constructFleet(clusters: number): Record<string, string> {
  const inventory = clusterNames(clusters).map((name, i) => ({ name, labels: labelsOf(i) }));
  const program = `
import { ApiObject } from 'cdk8s';
import { Cluster, Fleet, Unit } from 'fleetc';

const appObjects = ${appObjects.toString()};
const fleet = new Fleet({ name: 'bench' });
for (const { name, labels } of ${JSON.stringify(inventory)}) new Cluster(fleet, name, { labels });
for (const app of ${JSON.stringify(APPS)}) {
  new Unit(fleet, app, {
    clusters: 'all',
    build: (chart, { cluster }) =>
      appObjects(app, cluster.late('clusterName'), 'one-in-ten').forEach((props, i) => new ApiObject(chart, String(i), props)),
  });
}
fleet.synth();
`;
  return { 'fleets/bench/main.ts': program };
}
