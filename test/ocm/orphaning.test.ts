import { expect, test } from 'vitest';
import { pruneRefusals } from '../../src/apply/prune/plan.js';
import { MANIFEST_WORK } from '../../src/model/ocm/work.js';

test.each([
  ['the agent has not yet let go', 'Orphan', 1, undefined, true],
  ['the agent has let go', 'Orphan', 2, undefined, false],
  ['no agent ever applied it', 'Orphan', undefined, undefined, false],
  ['its objects are meant to go', 'Foreground', 1, undefined, false],
  ['it is retired for deletion', 'Orphan', 1, 'delete', false],
])('pruning a work when %s', (_name, propagationPolicy, observedGeneration, retirement, refused) => {
  const live = {
    ...MANIFEST_WORK,
    metadata: { name: 'demo.app', namespace: 'edge', generation: 2 },
    spec: { deleteOption: { propagationPolicy }, workload: { manifests: [] } },
    status: { conditions: observedGeneration ? [{ type: 'Applied', status: 'True', observedGeneration }] : [] },
  };
  const scene: any = { retirement: () => retirement, desired: { objects: [], sealed: [], held: [] } };
  const step: any = { action: 'delete', entry: { unit: 'app.edge' }, live };
  expect(pruneRefusals(scene, [step], { allowEmpty: true })).toEqual(
    refused ? [expect.stringContaining('could delete the objects that it orphans')] : [],
  );
});
