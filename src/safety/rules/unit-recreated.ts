import { groupBy } from '../../base/collections.js';
import { jsonEqual } from '../../base/json.js';
import { isKind, kindKey, type Manifest } from '../../model/manifest.js';
import { earlierNames } from '../../model/renames.js';
import { isDeleted } from '../changes.js';
import { each } from '../fields.js';
import { asCode, keepNameOf } from '../phrases.js';
import { podTemplateOf } from '../references.js';
import type { ClusterChange, Finding, ObjectChange, Rule } from '../rule.js';

/** cdk8s makes names from the unit's, and a chart from its release's, so one word can replace every object. */
export const unitRecreated: Rule<Finding & { readonly unit: string; readonly successor: string }> = {
  code: 'guard/unit-recreated',
  find(change) {
    const added = change.objects.filter(({ action }) => action === 'added');
    const deleted = added.length > 0 ? change.objects.filter((object) => isDeleted(object, change)) : [];
    return [...groupBy(deleted, ({ unit }) => unit)].flatMap(([unit, objects]) => {
      const successor = added.find((one) => objects.some((gone) => isTwin(gone, one)))?.unit;
      return successor !== undefined && isMostOf(unit, objects, change) ? [{ unit, successor, objects }] : [];
    });
  },
  review({ unit, successor }, { before, after }) {
    const isRenamed = !after?.hasUnit(unit) && !earlierNames(after?.unit(successor).renamedFrom).includes(unit);
    const names = [...earlierNames(before?.unit(unit).renamedFrom), unit].map((name) => asCode(name).slice(1, -1));
    const renamedFrom = names.length > 1 ? `[${names.join(', ')}]` : names[0];
    const title = before?.unit(unit).title;
    const rename = title
      ? keepNameOf(title)
      : `give unit ${asCode(successor)} \`renamedFrom: ${renamedFrom}\`, and keep the names that you wrote yourself`;
    return {
      message: `is deleted, and created again under new names${successor === unit ? '' : ` as unit ${asCode(successor)}`}`,
      fix: isRenamed
        ? rename
        : 'keep the old names, or add the new objects first and remove the old ones in a later change',
    };
  },
};

/** Workloads are told by their images. Without pods, only an equal object in another unit counts. */
function isTwin({ before, unit }: ObjectChange, added: ObjectChange): boolean {
  const { after } = added;
  // A Job is meant to run again under a new name.
  if (!before || !after || kindKey(before) !== kindKey(after) || isKind(before, 'batch', 'Job')) return false;
  if (podTemplateOf(before)) return jsonEqual(repositories(before), repositories(after));
  const hasContent = Object.keys(before).some((key) => !['apiVersion', 'kind', 'metadata'].includes(key));
  return unit !== added.unit && hasContent && jsonEqual({ ...before, metadata: null }, { ...after, metadata: null });
}

function repositories(workload: Manifest): string[] {
  const images = each(podTemplateOf(workload), 'spec.containers[].image');
  return images.map((image) => String(image).replace(/(:[\w.-]+)?(@.*)?$/, '')).sort();
}

/** A Namespace, a claim or a ConfigMap with a fixed name often stays when all the workloads are replaced. */
function isMostOf(unit: string, deleted: readonly ObjectChange[], { before, after }: ClusterChange): boolean {
  if (!after?.hasUnit(unit)) return true;
  const had = (before?.objects() ?? []).filter((object) => object.unit === unit);
  return deleted.length * 2 > had.filter(({ manifest }) => !isKind(manifest, '', 'Namespace')).length;
}
