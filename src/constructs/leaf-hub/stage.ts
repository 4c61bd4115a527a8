import type { Construct } from 'constructs';
import type { ClusterView, PerCluster, UnitProps } from '../core.js';
import type { LeafHubsProps } from './props.js';

/** What the units of both modes are made from. */
export interface Setup {
  readonly scope: Construct;
  readonly id: string;
  readonly hub: string;
  readonly props: LeafHubsProps;
}

type WorkSettings = Exclude<UnitProps['manifestWork'], undefined | ((cluster: ClusterView) => unknown)>;

export function valueOn<T extends string | undefined>(value: PerCluster<T>, cluster: ClusterView): T {
  return typeof value === 'function' ? value(cluster) : value;
}

/** A leaf hub's works leave with it, also those on its hosting cluster. The choice that deletes nothing wins. */
export function retirementOf(leaf: ClusterView, { props }: Setup): ClusterView['retire'] {
  return leaf.retire === 'orphan' ? 'orphan' : (valueOn(props.retire, leaf) ?? leaf.retire);
}

/** A work as hub-of-hubs names and labels it. */
export function workSettings({ id }: Setup, leaf: ClusterView, stage: string, more?: WorkSettings): WorkSettings {
  return {
    name: `${leaf.name}-hoh-${stage}`,
    labels: { 'hub-of-hubs.open-cluster-management.io/managed-by': id },
    ...more,
  };
}

/** When a ManagedCluster is deleted, OCM removes its works without this first, then the others by rising priority. */
export function cleanupPriority(priority: number): Record<string, string> {
  return { 'open-cluster-management.io/cleanup-priority': String(priority) };
}
