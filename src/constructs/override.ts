import type { Construct } from 'constructs';
import { declare, draftOf } from '../load/declare.js';
import { overrideSpec, type OverrideSpec } from '../model/specs/override.js';
import { Component } from './component.js';
import type { PropsOf } from './props.js';
import { registryOf } from './registry.js';
import { plainSelection, type Clusters } from './selection.js';

export interface OverrideProps extends PropsOf<Omit<OverrideSpec, 'clusters'>> {
  readonly clusters: Clusters;
}

/** A patch for chosen objects on chosen clusters. */
export class Override extends Component {
  constructor(scope: Construct, name: string, props: OverrideProps) {
    super(scope, name);
    const { into, report } = registryOf(this);
    const spec = { ...props, clusters: plainSelection(props?.clusters) };
    declare(into.overrides, overrideSpec, draftOf('Override', name, spec, this.origin), report);
  }
}
