// The diff of what synth really writes, under each delivery.
import { describe, expect, test } from 'vitest';
import { compiled, kind, yaml, yamlFleet } from '../support/fleet.js';
import { compareFiles, configMap, deployment, object, text } from './trees.js';

const DELIVERIES = ['direct', 'argocd', 'flux', { hub: 'hub' }];

function rendered(delivery: unknown, objects: object[]) {
  const edge = ['paris', 'rome', 'oslo', 'bern'].map((name) =>
    kind('Cluster', { name, labels: { tier: 'edge' } }, { delivery }),
  );
  const settings = kind('Fleet', 'demo', { repository: { url: 'https://git.example/fleet' } });
  const binding = kind('Binding', 'edge', { clusters: { tier: 'edge' }, objects: [{ namespace: 'shop' }] });
  const fleet = yamlFleet({
    'fleet.yaml': yaml(settings, kind('Cluster', 'hub'), ...edge, binding),
    'shop.yaml': yaml(...objects),
  });
  return compiled(fleet).tree();
}

describe.each(DELIVERIES)('delivery %j', (delivery) => {
  const side = (...objects: object[]) => rendered(delivery, objects);

  test('an image bump is one change', () => {
    expect(text(compareFiles(side(deployment()), side(deployment({ image: 'shop/web:1.5.0' }))))).toBe(
      `shop: 4 of 5 clusters change (tier=edge)
4 objects changed in unit shop

On 4 clusters (tier=edge)
  ~ Deployment shop/web  unit shop
    ~ containers[web].image  shop/web:{1.4.2 → 1.5.0}
`,
    );
  });

  test('a move is a danger where the consumer prunes by unit, and its wiring folds', () => {
    const moved = {
      ...deployment(),
      metadata: { ...deployment().metadata, annotations: { 'fleetc.dev/unit': 'web' } },
    };
    const { dangers, changes } = compareFiles(side(configMap('a'), deployment()), side(configMap('a'), moved));
    const prunesByUnit = delivery !== 'direct' && delivery !== 'argocd';
    expect(dangers.map(({ code }) => code)).toEqual(prunesByUnit ? ['guard/move-deletes'] : []);
    expect(changes.map(({ where }) => where.selector)).toEqual(changes.map(() => 'tier=edge'));
  });

  test('a deleted claim is one danger', () => {
    const { dangers, summary } = compareFiles(
      side(configMap('a'), object('v1', 'PersistentVolumeClaim', 'data')),
      side(configMap('a')),
    );
    expect(dangers).toMatchObject([{ code: 'guard/data-deleted', where: { selector: 'tier=edge' } }]);
    expect(summary.objects).toEqual({ added: 0, changed: 0, moved: 0, orphaned: 0, deleted: 4 });
  });
});
