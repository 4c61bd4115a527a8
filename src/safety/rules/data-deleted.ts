import { describeObject, type Manifest } from '../../model/manifest.js';
import { MARK } from '../../model/marks.js';
import { missingConsent } from '../consent.js';
import { asQuote } from '../phrases.js';
import type { ClusterChange, Finding, ObjectChange, Rule } from '../rule.js';
import { isCustomResource, mayHoldState } from '../stateless.js';

export const dataDeleted: Rule<Finding & { readonly object: ObjectChange; readonly manifest: Manifest }> = {
  code: 'guard/data-deleted',
  find: ({ objects, consent }) =>
    objects.flatMap((object) =>
      object.action === 'deleted' && object.before && mayHoldState(object.before, consent.stateless)
        ? [{ object, manifest: object.before }]
        : [],
    ),
  review({ manifest, object }, change) {
    const isCustom = isCustomResource(manifest);
    const orStateless = isCustom ? "; if its kind holds none, list it in the Fleet's `guard.stateless`" : '';
    return {
      message: isCustom ? 'is deleted, and may hold state' : 'is deleted',
      fix: `to leave it running, first merge ${howToKeep(object, change)}${orStateless}`,
    };
  },
  apply({ manifest }, { consent }) {
    const flag = missingConsent(manifest, manifest.metadata.annotations?.[MARK.prune] === 'allow', consent);
    const fix = `pass ${flag}, or bring it back marked ${MARK.prune}: never to keep it`;
    return flag && `deleting ${describeObject(manifest)} would destroy its data; ${fix}`;
  },
};

/** A mark keeps one object, which may not run without the rest of a unit that leaves. */
function howToKeep({ unit }: ObjectChange, { before, after }: ClusterChange): string {
  const mark = `the annotation \`${MARK.prune}: never\``;
  if (after?.hasUnit(unit) && !after.unit(unit).retire) return mark;
  const title = before?.unit(unit).title;
  return title
    ? `\`retire: orphan\` for ${asQuote(title)}`
    : `\`retire: orphan\` for its unit, or for what makes that unit (${mark} keeps this object alone)`;
}
