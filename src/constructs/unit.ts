import type { App, Chart } from 'cdk8s';
import { z } from 'zod';
import { extended } from '../base/collections.js';
import type { Origin, Report } from '../base/diagnostic.js';
import { declareUnit, draftOf, type Draft } from '../load/declare.js';
import type { ClusterModel, UnitOnCluster } from '../model/fleet.js';
import { unitSettings, type UnitSettings } from '../model/specs/unit.js';
import type { UnitRef } from '../model/tree-format.js';
import { validate } from '../model/validate.js';
import type { BuildContext } from './build-context.js';
import { viewOf, type AnyProperties, type ClusterView } from './cluster-view.js';
import { Component } from './component.js';
import { Fact, nameOf, type ClusterRef, type FactValues } from './fact.js';
import type { PropsOf, Scope } from './props.js';
import { recipeSource, type Recipe } from './recipe.js';
import { registryOf } from './registry.js';
import { sourcesOfTools, type ToolProps } from './rendered.js';
import { plainSelection, type Clusters, type UnitName } from './selection.js';
import { attempt } from './user-code.js';

/** A value, or a function that gives it for each cluster. */
export type PerCluster<T, P = AnyProperties> = T | ((cluster: ClusterView<P>) => T);

/** A Kubernetes object as plain data. */
export interface KubernetesObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string; readonly [field: string]: unknown };
  readonly [field: string]: unknown;
}

type Needs = Readonly<Record<string, Fact<unknown>>>;
type Settings<P> = { readonly [Key in keyof UnitSettings]?: PerCluster<PropsOf<UnitSettings[Key]>, P> };

export interface UnitProps<N extends Needs = Record<never, never>, P = AnyProperties>
  extends
    Omit<Settings<P>, 'after' | 'renamedFrom'>,
    Pick<PropsOf<UnitSettings>, 'renamedFrom'>,
    ToolProps<FactValues<N>, P> {
  /**
   * Delivers the unit to these clusters.
   * @default those of the Bindings that list it
   */
  readonly clusters?: Clusters;
  /**
   * `clusters` may match nothing.
   * @default false
   */
  readonly optional?: boolean;
  /**
   * Units that must be ready first: on the same cluster, or `unit.on(cluster)`.
   * @default only those that have its Namespaces and CRDs
   */
  readonly after?: PerCluster<readonly (UnitName | UnitRef)[], P>;
  /**
   * What messages call it, for a library whose users never see its units' names. No two units may have the same.
   * @default `Unit "NAME"`
   */
  readonly title?: string;
  /** Facts that the builder gets as `facts`. The unit is held until they are known. */
  readonly needs?: PerCluster<N, P>;
  /** Adds cdk8s constructs to a fresh chart. It must depend on nothing but its arguments and the files. */
  readonly build?: (chart: Chart, context: BuildContext<FactValues<N>, P>) => unknown;
  /** As `build`, but gets a fresh App. Charts that are created with the ids they had in a cdk8s app keep every name. */
  readonly app?: (app: App, context: BuildContext<FactValues<N>, P>) => unknown;
  /** Plain objects, beside or instead of `build`. */
  readonly objects?:
    readonly KubernetesObject[] | ((context: BuildContext<FactValues<N>, P>) => readonly KubernetesObject[]);
}

const aFunction = z.custom((value) => typeof value === 'function', 'give a function');
const checkedElsewhere = z.unknown().optional();
const perCluster = unitSettings.extend({
  needs: z
    .record(
      z.string(),
      z.custom<Fact<unknown>>((value) => value instanceof Fact, 'give a Fact'),
    )
    .optional(),
});
const PER_CLUSTER = Object.keys(perCluster.shape);
const unitProps = z.strictObject({
  ...Object.fromEntries(PER_CLUSTER.map((key) => [key, checkedElsewhere])),
  clusters: checkedElsewhere,
  optional: checkedElsewhere,
  title: z.string().optional(),
  helm: checkedElsewhere,
  kustomize: checkedElsewhere,
  build: aFunction.optional(),
  app: aFunction.optional(),
  objects: z
    .custom(
      (value) => Array.isArray(value) || typeof value === 'function',
      'give a list of objects, or a function that returns one',
    )
    .optional(),
});

/** Objects that are delivered, and become ready, together. */
export class Unit<N extends Needs = Record<never, never>, P = AnyProperties> extends Component {
  constructor(
    scope: Scope<P>,
    readonly name: string,
    props: UnitProps<N, NoInfer<P>>,
  ) {
    super(scope, name);
    const registry = registryOf(this);
    const spec = props && 'clusters' in props ? { ...props, clusters: plainSelection(props.clusters) } : props;
    const title = props?.title;
    const origin: Origin = title ? (path) => ({ ...this.origin(path), subject: title }) : this.origin;
    const draft = { ...draftOf('Unit', name, spec, origin), ...(title && { what: title }) };
    // One object in place of a list could be a Secret.
    validate(unitProps, spec, { ...draft, hideValues: true }, registry.report);
    const { build, app, objects, namespace } = props ?? {};
    const recipe = {
      ...{ what: draft.what, origin, resolvers: registry.resolvers, build, app },
      // What is neither a list nor a function has been reported.
      objects: typeof objects === 'function' ? objects : () => (Array.isArray(objects) ? objects : []),
    } as Recipe;
    const sources = [
      ...(build || app || objects ? [recipeSource(recipe)] : []),
      ...sourcesOfTools((props ?? {}) as ToolProps<never>, draft, registry),
    ];
    const on = settingsOf(draft, registry.report);
    declareUnit(
      draft,
      { on, sources, title, namespace: typeof namespace === 'string' ? namespace : namespace && null },
      registry,
    );
  }

  /** This unit on one cluster, for another unit's `after`. */
  on(cluster: ClusterRef): UnitRef {
    return { cluster: nameOf(cluster), unit: this.name };
  }
}

/** Settings without a function among them are checked once and shared. */
function settingsOf(draft: Draft, declaring: Report): (cluster: ClusterModel, report: Report) => UnitOnCluster {
  const stated = Object.entries(draft.spec ?? {}).filter(([key]) => PER_CLUSTER.includes(key));
  const parse = (spec: Record<string, unknown>, report: Report, base = NOTHING_STATED): UnitOnCluster => {
    if (spec.after) spec.after = plainSelection(spec.after);
    const { needs, ...settings } = validate(perCluster, spec, draft, report) ?? {};
    return {
      settings: extended(base.settings, settings),
      needs: needs ? Object.fromEntries(Object.entries(needs).map(([name, fact]) => [name, fact.need])) : base.needs,
    };
  };
  const fixed = parse(Object.fromEntries(stated.filter(([, value]) => typeof value !== 'function')), declaring);
  const varying = stated.filter(([, value]) => typeof value === 'function') as [string, PerView][];
  if (varying.length === 0) return () => fixed;
  const valuesOn = (view: ClusterView): Record<string, unknown> => {
    const values: Record<string, unknown> = {};
    for (const [key, valueOn] of varying) values[key] = valueOn(view);
    return values;
  };
  return (cluster, report) =>
    parse(attempt(() => valuesOn(viewOf(cluster)), draft, report, cluster.name) ?? {}, report, fixed);
}

type PerView = (cluster: ClusterView) => unknown;
const NOTHING_STATED: UnitOnCluster = { settings: {}, needs: {} };
