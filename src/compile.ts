import { externalSecrets } from './emit/external-secrets.js';
import { treeFiles } from './emit/files.js';
import { lowerToWorks } from './emit/ocm/lower.js';
import { deliverThroughGit } from './emit/gitops.js';
import { latchEdges } from './emit/latch.js';
import { withoutRetired } from './emit/retire.js';
import { ClusterChooser } from './model/choose.js';
import type { Report } from './model/diagnostic.js';
import type { FleetModel } from './model/fleet.js';
import type { Lock } from './model/lock.js';
import type { Plan } from './model/plan.js';
import type { Standing } from './model/standing.js';
import type { OutputFile } from './model/tree-format.js';
import { allUnits, bindingGrants, bindUnits, warnUnbound } from './policies/bind.js';
import { checkPlan } from './policies/checks/check.js';
import { placeGates } from './policies/gates.js';
import { resolveFacts, type LockView } from './policies/holds.js';
import { fleetSettings, knownKinds, resolveClusters } from './policies/inventory.js';
import { policyGrants } from './policies/kubestellar/grants.js';
import { inheritMarks, restartOnChange } from './policies/marks.js';
import { checkEdges, inferEdges, orderObjects } from './policies/order.js';
import { applyOverrides } from './policies/overrides/apply.js';
import { placeBindings } from './policies/placement/bindings.js';
import { Choices } from './policies/placement/choices.js';
import { divideReplicas } from './policies/placement/divide.js';
import { Placements } from './policies/placement/placements.js';
import { poolObjects } from './policies/pool.js';
import { render } from './policies/render.js';
import { Rollouts } from './policies/rollout/rollouts.js';
import { schedule, type ScheduledUnit } from './policies/schedule.js';
import { liftSecretReferences } from './policies/secret-references.js';
import { expandTemplates } from './policies/templates.js';

export interface CompileOptions {
  readonly allowLiteralSecrets?: boolean;
}

export interface Compiled {
  /** What each cluster gets, before any delivery wraps or marks it. */
  readonly plan: Plan;
  /** The same as it is written: with ManifestWorks on their hubs, and without what is leaving. */
  readonly delivered: Plan;
  /** The lock with the choices that this run made. */
  readonly lock: Lock;
  readonly rollouts: readonly Standing[];
  readonly files: () => Iterable<OutputFile>;
}

/** Sources and lock in, the same bytes out. The result means nothing if `report` has failed. */
export function compile(model: FleetModel, lock: LockView, options: CompileOptions, report: Report): Compiled {
  model.diagnostics.forEach((diagnostic) => report.add(diagnostic));

  // Select: which units and YAML objects go where.
  const fleet = fleetSettings(model, report);
  const kinds = knownKinds(model, fleet);
  const clusters = resolveClusters(model, fleet, report);
  const chooser = new ClusterChooser(clusters);
  for (const selection of model.selections) chooser.require(selection.spec, selection, report);
  const pool = poolObjects(model.objects, model.units, kinds, report);
  const units = allUnits(model.units, pool, report);
  const choices = new Choices(lock.values);
  const choosing = { chooser, choices, placements: new Placements(model.scheduling, clusters, choices, report) };
  const rollouts = new Rollouts(model.rollouts, choosing, { units, pool }, report);
  const grants = [
    ...bindingGrants(placeBindings(model.bindings, choosing, report), { chooser, units, pool }, report),
    ...policyGrants(model, { fleet, clusters, pool, kinds }, report),
  ];
  if (!report.failed) warnUnbound([...grants, ...rollouts.versionGrants()], model.units, pool, report);

  // Build: what is not held, for each cluster.
  let built: Plan<ScheduledUnit> = {
    fleet,
    kinds,
    clusters: schedule(clusters, rollouts.changeUnits(bindUnits(grants, units, report)), report),
  };
  built = resolveFacts(latchEdges(built), lock, report);
  built = render(built, report);
  built = expandTemplates(built, report);
  rollouts.checkVersions(built);

  // Change, order and check.
  let plan: Plan = applyOverrides(built, model.overrides, chooser, report);
  plan = rollouts.changeObjects(divideReplicas(plan, model.divisions, chooser, report));
  rollouts.warnRemoved(lock.locate);
  choosing.placements.warnUnused();
  plan = restartOnChange(inheritMarks(plan), report);
  plan = externalSecrets(plan, report);
  plan = placeGates(inferEdges(orderObjects(plan, report)));
  checkEdges(plan, report);
  checkPlan(plan, { ...options, model, chooser }, report);
  plan = liftSecretReferences(plan, report);

  // Deliver.
  const { plan: delivered, files: wiring } = deliverThroughGit(withoutRetired(lowerToWorks(plan, report)), report);
  function* files(): Iterable<OutputFile> {
    yield* treeFiles(delivered);
    yield* wiring();
  }
  return { plan, delivered, lock: choices.lock(), rollouts: rollouts.standings, files };
}
