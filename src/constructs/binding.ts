import type { Construct } from 'constructs';
import { declare, draftOf } from '../load/declare.js';
import { bindingSpec, type BindingSpec } from '../model/specs/binding.js';
import { Component } from './component.js';
import type { PropsOf } from './props.js';
import { registryOf } from './registry.js';
import { plainSelection, type Clusters, type UnitName } from './selection.js';

export interface BindingProps extends PropsOf<Omit<BindingSpec, 'clusters' | 'units'>> {
  /** Give this or `placement`. */
  readonly clusters?: Clusters;
  /** Whole units, or their names. */
  readonly units?: readonly UnitName[];
}

/** Says which units or YAML objects go to which clusters. It only selects. */
export class Binding extends Component {
  constructor(scope: Construct, name: string, props: BindingProps) {
    super(scope, name);
    const { into, report } = registryOf(this);
    const spec = { ...props, clusters: plainSelection(props?.clusters), units: plainSelection(props?.units) };
    declare(into.bindings, bindingSpec, draftOf('Binding', name, spec, this.origin), report);
  }
}
