import { z } from 'zod';
import { memoize } from '../model/collections.js';
import type { Report } from '../model/diagnostic.js';
import { describeObject } from '../model/manifest.js';
import { mapUnits, type Plan } from '../model/plan.js';
import type { Resource } from '../model/resource.js';
import {
  secretReference,
  secretReferenceShape,
  isSecretReference,
  type SecretReference,
} from '../model/specs/secret-reference.js';
import { validate } from '../model/validate.js';

export const secretReferenceSpec = z
  .strictObject(secretReferenceShape)
  .refine(
    ({ data = {}, registry, existing }) => existing || registry || Object.keys(data).length > 0,
    'give data or registry, or set existing: true',
  );

const document = z.strictObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: secretReference.pick({ namespace: true, name: true, labels: true, annotations: true }),
  spec: secretReferenceSpec,
});

/** Moves each SecretReference out of the manifests and into the index, so that nothing there can be applied as a Secret. */
export function liftSecretReferences(plan: Plan, report: Report): Plan {
  const referenceOf = memoize(({ manifest, origin }: Resource): SecretReference[] => {
    const parsed = validate(document, manifest, { what: describeObject(manifest), origin, hideValues: true }, report);
    return parsed ? [{ ...parsed.metadata, ...parsed.spec }] : [];
  });
  const isReference = ({ manifest }: Resource): boolean => isSecretReference(manifest);
  return mapUnits(plan, (unit) => {
    if (!unit.objects.some(isReference)) return unit;
    const secrets = unit.objects.filter(isReference).flatMap(referenceOf);
    return {
      ...unit,
      objects: unit.objects.filter((resource) => !isReference(resource)),
      entry: { ...unit.entry, secrets },
    };
  });
}
