import { Chart, type App, type IResolver } from 'cdk8s';
import { once } from '../base/collections.js';
import { Report, type Diagnostic, type Origin } from '../base/diagnostic.js';
import { jsonEqual, own, type Json } from '../base/json.js';
import { readWorkload } from '../load/objects.js';
import type { Source, SourceRequest } from '../model/fleet.js';
import type { Resource } from '../model/resource.js';
import { shareResults, type Track as Tracking } from '../model/shared-results.js';
import { contextOf, type BuildContext } from './build-context.js';
import { buildChart, traceChart, type ChartRecipe } from './chart.js';
import { missingProperty } from './cluster-view.js';
import { lateBinder, refuseStandIns, standIn } from './late.js';
import { toPlain } from './plain.js';
import { attempt, BuildError } from './user-code.js';

export interface Recipe {
  readonly what: string;
  readonly origin: Origin;
  readonly resolvers?: IResolver[];
  readonly build?: (chart: Chart, context: BuildContext) => unknown;
  readonly app?: (app: App, context: BuildContext) => unknown;
  readonly objects: (context: BuildContext) => unknown;
}

interface Building extends Recipe {
  /** By their place, the objects of the last build. The next one is mostly the same, and shares what it can. */
  readonly last: { readonly json: Json; readonly resources?: readonly Resource[] }[];
}

type Track = Tracking<SourceRequest>;

interface Build {
  readonly resources: readonly Resource[];
  readonly diagnostics: readonly Diagnostic[];
}

/** The source of a TypeScript unit. Its functions run once per distinct answer to what they read. */
export function recipeSource(recipe: Recipe): Source {
  const building = { ...recipe, last: [] };
  const buildFor = shareResults((request: SourceRequest, track) => buildForMany(building, request, track));
  return (request) => () => {
    const { resources, diagnostics } = buildFor(request)(request);
    for (const diagnostic of diagnostics) request.report.add({ ...diagnostic, clusters: [request.cluster.name] });
    return resources;
  };
}

function buildForMany(recipe: Building, request: SourceRequest, track: Track): (request: SourceRequest) => Build {
  const keys: string[] = [];
  const late = (key: string): string => {
    // No stand-in can be empty, so an empty value stands for itself.
    const isEmpty = track(({ cluster }) => own(cluster.properties, key)?.length === 0);
    if (isEmpty) return '';
    if (!track(({ cluster }) => Object.hasOwn(cluster.properties, key))) throw missingProperty(request.cluster, key);
    return standIn(keys.includes(key) ? keys.indexOf(key) : keys.push(key) - 1);
  };
  const shared = guardedBuild(recipe, (report) => runRecipe(recipe, request, track, report, late));
  if (keys.length === 0) return () => shared;

  // A builder that changes a stand-in would deliver garbage. So compare with a build from the real values, and if the
  // two differ, treat the late properties as read.
  const bind = lateBinder(shared.resources, keys);
  const probes: Parameters<Track>[0][] = [];
  const note: Track = (probe) => (probes.push(probe), probe(request));
  const real = guardedBuild(recipe, (report) => refuseStandIns(runRecipe(recipe, request, note, report)));
  const manifests = (resources: readonly Resource[]): Resource['manifest'][] =>
    resources.map(({ manifest }) => manifest);
  const quiet = shared.diagnostics.length + real.diagnostics.length === 0;
  if (quiet && jsonEqual(manifests(bind(request.cluster.properties)), manifests(real.resources))) {
    return (each) => {
      const resources = bind(each.cluster.properties);
      const alone =
        each.run.verifiesLate &&
        guardedBuild(recipe, (report) => runRecipe(recipe, each, (probe) => probe(each), report));
      if (!alone || jsonEqual(manifests(resources), manifests(alone.resources))) return { resources, diagnostics: [] };
      const message = `${recipe.what}: filling in ${keys.join(' or ')} gives other objects than a build from the real value`;
      const fix = 'read it with cluster.property() where the builder compares or searches it';
      return {
        resources,
        diagnostics: [{ severity: 'error', code: 'unit/late-differs', at: recipe.origin(), message, fix }],
      };
    };
  }
  probes.forEach(track);
  return () => real;
}

/** Diagnostics stay with the build, so that each cluster that shares it gets them. */
function guardedBuild(recipe: Recipe, run: (report: Report) => readonly Resource[]): Build {
  const report = new Report();
  return { resources: attempt(() => run(report), recipe, report) ?? [], diagnostics: report.diagnostics };
}

function runRecipe(
  { origin, resolvers, build, app, objects, last }: Building,
  request: SourceRequest,
  track: Track,
  report: Report,
  late?: (key: string) => string,
): Resource[] {
  const context = (): BuildContext =>
    contextOf(request, track, (code, message, fix) => report.warning(code, origin(), message, fix), late);
  const listed = objects(context());
  if (!Array.isArray(listed))
    throw new BuildError('objects returns no list', 'return the objects at once, or [] for a cluster that gets none');
  const resources: Resource[] = [];
  listed.forEach((object, place) => {
    const earlier = last[place];
    const json = toPlain(object, earlier?.json);
    const found = (json === earlier?.json && earlier.resources) || readWorkload(json, () => origin(), report);
    // Each build reports a faulty object again, for the clusters that get it.
    last[place] = { json, resources: report.failed ? undefined : found };
    resources.push(...found);
  });
  let place = listed.length;
  const charts: ChartRecipe[] = app ? [{ resolvers, isApp: true, build: (root) => app(root, context()) }] : [];
  if (build) {
    // The path is the unit's name alone, so that neither a cluster's name nor a refactoring renames an object.
    const [unit, namespace] = [track((each) => each.unit), track(({ settings }) => settings.namespace)];
    charts.push({ resolvers, build: (root) => build(new Chart(root, unit, { namespace }), context()) });
  }
  for (const chart of charts) {
    const sites = once(() => traceChart(chart));
    for (const { json: built, constructPath, phase } of buildChart(chart)) {
      const json = toPlain(built, last[place]?.json);
      last[place++] = { json };
      const found = readWorkload(json, () => sites().get(constructPath)?.() ?? origin(), report);
      resources.push(...found.map((resource) => ({ ...resource, phase })));
    }
  }
  return resources;
}
