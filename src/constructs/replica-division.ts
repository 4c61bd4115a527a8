import type { Construct } from 'constructs';
import { declare, draftOf } from '../load/declare.js';
import { divisionSpec, type DivisionSpec } from '../model/specs/division.js';
import { Component } from './component.js';
import type { PropsOf } from './props.js';
import { registryOf } from './registry.js';
import { plainSelection, withPlainClusters, type Clusters } from './selection.js';

export interface ReplicaDivisionProps extends PropsOf<Omit<DivisionSpec, 'clusters' | 'weights'>> {
  /** @default every cluster that has the target */
  readonly clusters?: Clusters;
  /**
   * Each cluster has the weight of the first entry that selects it.
   * @default all weigh the same
   */
  readonly weights?: readonly { readonly clusters: Clusters; readonly weight: number }[];
}

/** Splits a workload's replicas over its clusters by weight. Raising the total never lowers a share. */
export class ReplicaDivision extends Component {
  constructor(scope: Construct, name: string, props: ReplicaDivisionProps) {
    super(scope, name);
    const { into, report } = registryOf(this);
    const spec = { ...props, clusters: plainSelection(props?.clusters), weights: withPlainClusters(props?.weights) };
    declare(into.divisions, divisionSpec, draftOf('ReplicaDivision', name, spec, this.origin), report);
  }
}
