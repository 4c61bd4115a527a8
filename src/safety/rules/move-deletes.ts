import { groupBy } from '../../base/collections.js';
import { count, show } from '../../base/text.js';
import type { ClusterState } from '../../model/cluster-state.js';
import { DELIVERIES, traitsOf } from '../../model/deliveries.js';
import { MARK } from '../../model/marks.js';
import { earlierNames } from '../../model/renames.js';
import { isSecretReference } from '../../model/specs/secret-reference.js';
import { changesDelivery, pruneScope } from '../compare-objects.js';
import { asCode, keepNameOf, nameSome } from '../phrases.js';
import type { ClusterChange, Finding, ObjectChange, Rule } from '../rule.js';
import { earlierOf, wasMarked } from '../spared.js';

const THREE_STEPS =
  `take three commits: 1. where it is now, mark it ${MARK.prune}: never (prune: never marks a whole unit); ` +
  '2. once that is delivered, run `fleetc observe --marks` and move it; 3. remove the mark';
const LEAVE_HUB =
  'deliver a commit with retire: orphan on the cluster; run `fleetc observe --marks` and `fleetc synth`, and merge that; ' +
  'then change its delivery and remove retire';

interface Move extends Finding {
  readonly objects: readonly ObjectChange[];
  readonly from: string;
  readonly to: string;
  /** Why the objects leave what prunes them. */
  readonly cause: 'moved' | 'leaves-hub' | 'work-renamed' | 'rewired';
  readonly fix: string;
}

/**
 * An Application, a Kustomization and a ManifestWork each prune what they lose, and may do so before the new owner has
 * taken over. All that goes from one unit to another is one finding, so that a renamed unit takes one approval.
 */
export const moveDeletes: Rule<Move> = {
  code: 'guard/move-deletes',
  find({ before, after, objects }) {
    if (!before || !after) return [];
    const unsafe = objects.filter((object) => changesHands(object) && !wasMarked(earlierOf(object), before));
    return [...groupBy(unsafe, ({ from, unit }) => `${from} ${unit}`).values()].map((same) => {
      const [first, second] = same as [ObjectChange, ...ObjectChange[]];
      const [from, to] = [earlierOf(first).unit, first.unit];
      const subject = second ? { unit: from } : { object: first };
      return { ...subject, objects: same, from, to, ...explain(from, to, before, after) };
    });
  },
  review({ objects, to, cause, fix }) {
    const [what, they] = objects.length === 1 ? ['moves', 'it'] : [`hands ${count(objects.length, 'object')}`, 'they'];
    const where = cause === 'moved' ? `unit ${asCode(to)}` : 'other wiring';
    return { message: `${what} to ${where}, and ${they} can be deleted on the way`, fix };
  },
  synth(move, change) {
    const { objects, to: unit, cause, fix } = move;
    const [code, at] = {
      'leaves-hub': ['move/leaves-hub', { field: ['delivery'] }] as const,
      'work-renamed': ['ocm/work-renamed', { unit, field: ['manifestWork', 'name'] }] as const,
      rewired: ['move/unsafe', { unit }] as const,
      moved: ['move/unsafe', { unit, object: objects[0]?.after }] as const,
    }[cause];
    // The owner of an imported app reads the sources, so a refusal to write dist/ would not stop it.
    const severity = change.before?.unit(move.from).imported ? 'warning' : 'error';
    return { severity, code, message: describe(move, change), fix, at };
  },
  apply: (move, change) => `${describe(move, change)}; ${move.fix}`,
};

/** A reference is not delivered itself: the ExternalSecret made from it is. */
export function changesHands({ leavesScope, before }: ObjectChange): boolean {
  return leavesScope === true && before !== undefined && !isSecretReference(before);
}

function explain(from: string, to: string, before: ClusterState, after: ClusterState): Pick<Move, 'cause' | 'fix'> {
  const { imported } = before.unit(from);
  if (imported) {
    const { annotation, options } = DELIVERIES[imported.from].sparedBy;
    const fix = `first merge a commit that sets the annotation \`${annotation}: ${options.join()}\` on what leaves ${asCode(from)}, and let it arrive`;
    return { cause: from === to ? 'rewired' : 'moved', fix };
  }
  if (changesDelivery(before, after)) return { cause: 'leaves-hub', fix: LEAVE_HUB };
  const [was, now] = [before.unit(from), after.unit(to)];
  const names = [...earlierNames(was.renamedFrom), from].filter((name) => name !== to);
  const keepsNames = names.join() === earlierNames(now.renamedFrom).join();
  if (keepsNames && before.hubNames.length > 0 && pruneScope(before, from) === pruneScope(after, to))
    return { cause: 'work-renamed', fix: `keep the old name of the work, or ${THREE_STEPS}` };
  if (was.title && from !== to && !after.hasUnit(from)) return { cause: 'moved', fix: keepNameOf(was.title) };
  const rename =
    names.length > 0 ? `give ${asCode(to)} \`renamedFrom: [${names.join(', ')}]\`` : 'remove `renamedFrom`';
  if (from === to) return { cause: 'rewired', fix: keepsNames ? THREE_STEPS : rename };
  const offersRename = !keepsNames && !after.hasUnit(from) && !before.hasUnit(to);
  return { cause: 'moved', fix: offersRename ? `if the unit is renamed, ${rename}; else ${THREE_STEPS}` : THREE_STEPS };
}

function describe({ objects, from, to, cause }: Move, { before }: ClusterChange): string {
  const { agent } = traitsOf(before?.unit(from).imported?.from ?? before?.entry.delivery ?? 'direct');
  if (cause === 'leaves-hub')
    return `the cluster leaves the hub ${show(before?.hubNames[0])}, whose agent would delete what it delivered`;
  if (cause === 'work-renamed')
    return `the unit ${show(to)} renames its ManifestWork, so its objects would be deleted and made again`;
  const way =
    cause === 'moved' ? `from the unit ${show(from)} to ${show(to)}` : `to other wiring in the unit ${show(to)}`;
  const them = objects.length === 1 ? 'it' : `all ${count(objects.length, 'object')}`;
  return `${nameSome(objects)} would move ${way}, and ${agent} could delete and recreate ${them}`;
}
