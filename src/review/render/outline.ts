import { groupBy, once } from '../../base/collections.js';
import { jsonEqual } from '../../base/json.js';
import { listSome, sha256 } from '../../base/text.js';
import { subjectKey } from '../edit.js';
import { essence } from '../essence.js';
import type { Action, Change, Field, FleetDiff, Where } from '../format.js';
import { locator } from '../where.js';
import { changeLines, type Detail } from './field.js';
import { indented, note, oneLine, shorten, span, type Line, type Mark } from './line.js';
import { describeSubject, describeWhere, withAnyCluster } from './phrases.js';

/** Everything that changes on one set of clusters. */
export interface Section {
  readonly heading: string;
  readonly where: Where;
  readonly blocks: readonly Block[];
}

/** Subjects that change in the same way, each named, and that way told once. */
export interface Block {
  readonly changes: readonly Change[];
  readonly titles: readonly Line[];
  readonly lines: readonly Line[];
}

export const BRIEF: Detail = { lines: 40, width: 200, variants: 3, names: 5, newObjects: 10 };
export const FULL: Detail = {
  lines: Infinity,
  width: Infinity,
  variants: Infinity,
  names: Infinity,
  newObjects: Infinity,
};

export const MARKS: Readonly<Record<Action, Mark>> = {
  added: '+',
  changed: '~',
  moved: '>',
  orphaned: '-',
  deleted: '-',
};

/** The changes as every format for people presents them, the widest first. */
export function outline(fleet: FleetDiff, detail: Detail): Section[] {
  const locate = locator(new Map(Object.entries(fleet.clusters)));
  const joins = fleet.changes.filter(({ subject, action }) => subject.type === 'cluster' && action === 'added');
  const joining = new Set(joins.flatMap(({ where }) => where.clusters));
  const told = toldChanges(fleet);
  const bySubject = once(() => groupBy(told, ({ subject }) => subjectKey(subject)));
  const usualFor = ({ subject }: Change, { path }: Field): Field | undefined =>
    (bySubject().get(subjectKey(subject)) ?? [])
      .flatMap(({ fields }) => fields)
      .find((field) => field.unlike === undefined && jsonEqual(field.path, path));
  const bySet = groupBy(told, ({ where }) => where.clusters.join());
  return [...bySet.values()].map((changes) => {
    const { where } = changes[0] as Change;
    const listOnly =
      where.clusters.length > 0 &&
      where.clusters.every((name) => joining.has(name)) &&
      changes.length > detail.newObjects;
    const described = changes.map((change, i) => {
      const { type } = change.subject;
      const fields = listOnly && (type === 'object' || type === 'wiring') ? [] : change.fields;
      // Wiring mostly follows from the changes above it.
      const shown = type === 'wiring' ? { ...detail, lines: detail.lines / 5 } : detail;
      const lines = changeLines(fields, (field) => usualFor(change, field), locate, shown);
      // New objects are never one block: their bodies are equal only because their names were taken out.
      const key = change.action === 'changed' ? JSON.stringify([type, lines]) : i;
      return { change, lines, key };
    });
    // Lines that read the same may differ in what is cut.
    const alike = [...groupBy(described, ({ key }) => key).values()].flatMap((same) =>
      same.length === 1 ? [same] : [...groupBy(same, ({ change }) => essences(change)).values()],
    );
    const blocks = alike.map((same) => ({
      changes: same.map(({ change }) => change),
      titles: same.map(({ change }) => title(change, detail)),
      lines: indented(same[0]?.lines ?? []),
    }));
    if (listOnly) blocks.at(-1)?.lines.push(note('… `--full` shows the content of what a new cluster gets', 1));
    return { heading: oneLine(describeWhere(where, detail.names)), where, blocks };
  });
}

/** A reader sees a generated object's changed lines in place of its addition and deletion. */
export function toldChanges({ changes, regenerated = [] }: FleetDiff): Change[] {
  const told = [...changes.filter((change) => !change.regenerated), ...regenerated];
  return told.sort((a, b) => b.where.clusters.length - a.where.clusters.length);
}

function essences({ fields }: Change): string {
  return sha256(JSON.stringify(fields.map(({ variants }) => [...new Set(variants.map(essence))].sort())));
}

function title(change: Change, { width }: Detail): Line {
  const { subject, action, unit, waves } = change;
  const rollouts = [...groupBy(waves, ({ rollout }) => rollout)].map(([rollout, same]) => {
    const names = same.map(({ wave }) => wave);
    const reached = same.flatMap(({ clusters }) => clusters).length;
    const part = reached < change.where.clusters.length ? ` on ${reached} of them` : '';
    return `wave${names.length > 1 ? 's' : ''} ${listSome(names, 5)} of rollout ${rollout}${part}`;
  });
  const place = subject.type === 'unit' || action === 'moved' || unit === undefined ? [] : [`unit ${unit}`];
  const notes = [...place, ...rollouts, ...(subject.file ? [withAnyCluster(subject.file, subject)] : [])];
  const event = eventOf(change);
  const spans = [
    span(shorten(describeSubject(subject), width), 'strong'),
    ...(event ? [span(` ${event}`)] : []),
    ...(notes.length > 0 ? [span(`  ${notes.join(' · ')}`, 'quiet')] : []),
  ];
  return { depth: 0, mark: MARKS[action], spans };
}

/** What a mark alone would not say. */
function eventOf({ subject, action, unit, from, fields }: Change): string | undefined {
  if (action === 'moved') return `moves from unit ${from} to ${unit}`;
  if (action === 'orphaned') return 'leaves the fleet and keeps running';
  if (subject.type === 'cluster' && action !== 'changed') return `${action === 'added' ? 'joins' : 'leaves'} the fleet`;
  const hold = subject.type === 'unit' && fields.find(({ path }) => path.length === 1 && path[0] === 'held');
  if (!hold) return undefined;
  return hold.variants[0]?.after === undefined ? 'is no longer held' : 'is held';
}
