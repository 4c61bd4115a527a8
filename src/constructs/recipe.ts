import type { Chart, IResolver } from 'cdk8s';
import { readWorkload } from '../load/objects.js';
import { once } from '../model/collections.js';
import { Report, type Diagnostic, type Origin } from '../model/diagnostic.js';
import type { Source, SourceRequest } from '../model/fleet.js';
import { jsonEqual, own } from '../model/json.js';
import type { Resource } from '../model/resource.js';
import { shareResults, type Track as Tracking } from '../model/shared-results.js';
import { messageOf } from '../model/text.js';
import { thrownAt } from './call-site.js';
import { buildChart, traceChart } from './chart.js';
import { BuildError, missingProperty, viewThrough, type ClusterView } from './cluster-view.js';
import { lateBinder, lateToken } from './late.js';
import { toPlain } from './plain.js';

export interface BuildContext<Facts = object> {
  readonly cluster: ClusterView;
  /** The values of the unit's `needs`. */
  readonly facts: Facts;
  /** Reports a warning for this unit on this cluster. `code` is `area/what-is-wrong`. */
  warn(code: string, message: string, fix: string): void;
}

export interface Recipe {
  readonly what: string;
  readonly origin: Origin;
  readonly resolvers?: IResolver[];
  readonly build?: (chart: Chart, context: BuildContext) => unknown;
  readonly objects?: (context: BuildContext) => readonly unknown[];
}

type Track = Tracking<SourceRequest>;

interface Build {
  readonly resources: readonly Resource[];
  readonly diagnostics: readonly Diagnostic[];
}

/** The source of a TypeScript unit. Its functions run once per distinct answer to what they read. */
export function recipeSource(recipe: Recipe): Source {
  const buildFor = shareResults((request: SourceRequest, track) => buildForMany(recipe, request, track));
  return (request) => () => {
    const { resources, diagnostics } = buildFor(request)(request);
    for (const diagnostic of diagnostics) request.report.add({ ...diagnostic, clusters: [request.cluster.name] });
    return resources;
  };
}

function buildForMany(recipe: Recipe, request: SourceRequest, track: Track): (request: SourceRequest) => Build {
  const keys: string[] = [];
  const late = (key: string): string => {
    if (!track(({ cluster }) => own(cluster.properties, key) !== undefined))
      throw missingProperty(request.cluster, key);
    return lateToken(keys.includes(key) ? keys.indexOf(key) : keys.push(key) - 1);
  };
  const shared = runRecipe(recipe, request, track, late);
  if (keys.length === 0) return () => shared;

  // A builder that hashes, encodes or cuts a stand-in would deliver garbage. So compare with a build from the real
  // values, and if the two differ, treat the late properties as read.
  const bind = lateBinder(shared.resources, keys);
  const probes: Parameters<Track>[0][] = [];
  const real = runRecipe(recipe, request, (probe) => (probes.push(probe), probe(request)));
  const manifests = (resources: readonly Resource[]): Resource['manifest'][] =>
    resources.map(({ manifest }) => manifest);
  const quiet = shared.diagnostics.length + real.diagnostics.length === 0;
  if (quiet && jsonEqual(manifests(bind(request.cluster.properties)), manifests(real.resources))) {
    return ({ cluster }) => ({ resources: bind(cluster.properties), diagnostics: [] });
  }
  probes.forEach(track);
  return () => real;
}

function runRecipe(recipe: Recipe, request: SourceRequest, track: Track, late?: (key: string) => string): Build {
  const { what, origin, resolvers, build, objects } = recipe;
  const report = new Report();
  const facts = {};
  for (const name of Object.keys(request.facts)) {
    Object.defineProperty(facts, name, { enumerable: true, get: () => track((each) => each.facts[name]) });
  }
  const context: BuildContext = {
    cluster: viewThrough(request.cluster, (probe) => track(({ cluster }) => probe(cluster)), late),
    facts,
    warn: (code, message, fix) => report.warning(code, origin(), message, fix),
  };
  try {
    const resources = (objects?.(context) ?? []).flatMap((object) =>
      readWorkload(toPlain(object), () => origin(), report),
    );
    if (build) {
      const namespace = track(({ settings }) => settings.namespace);
      const unit = track((each) => each.unit);
      const chart = { unit, namespace, resolvers, build: (scope: Chart) => build(scope, context) };
      const sites = once(() => traceChart(chart));
      for (const { json, constructPath, phase } of buildChart(chart)) {
        const found = readWorkload(toPlain(json), () => sites().get(constructPath)?.() ?? origin(), report);
        resources.push(...found.map((resource) => ({ ...resource, phase })));
      }
    }
    return { resources, diagnostics: report.diagnostics };
  } catch (error) {
    const fix = error instanceof BuildError ? error.fix : 'correct the builder, or what it is given';
    report.error('unit/build-failed', thrownAt(error) ?? origin(), `${what} cannot be built: ${messageOf(error)}`, fix);
    return { resources: [], diagnostics: report.diagnostics };
  }
}
