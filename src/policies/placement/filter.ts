import { once } from '../../base/collections.js';
import type { Report } from '../../base/diagnostic.js';
import { formatPath, isEmpty, type Json, type Path, type StringMap } from '../../base/json.js';
import { show } from '../../base/text.js';
import type { ClusterModel, Declared } from '../../model/fleet.js';
import type { Manifest } from '../../model/manifest.js';
import { matches } from '../../model/selector.js';
import { OCM_CLUSTER_GROUP, schedulable } from '../../model/specs/placement.js';
import type { GroupSelector, PlacementSpec, Schedulable, Toleration } from '../../model/specs/placement.js';
import { validate } from '../../model/validate.js';
import { celProblem, evaluateCel, type CelResult } from '../../syntax/cel.js';
import { hubView } from './hub-view.js';
import { fieldsRead, howToSupply, lacks } from './lacking.js';

export const SET_LABEL = `${OCM_CLUSTER_GROUP}/clusterset`;

type Taint = NonNullable<NonNullable<Schedulable['spec']>['taints']>[number];

/** A cluster as an OCM hub would hold it. */
export interface Candidate {
  readonly cluster: ClusterModel;
  readonly labels: StringMap;
  readonly claims: StringMap;
  readonly taints: readonly Taint[];
  /** The ManagedCluster as its file spells it, and as the scheduler's CEL sees it. */
  readonly written: Manifest;
  readonly onHub: () => Json;
}

export function candidateOf(cluster: ClusterModel, report: Report): Candidate {
  const { name, annotations, managedCluster, what, origin } = cluster;
  const labels = { [SET_LABEL]: 'default', ...cluster.labels };
  const { spec, status } = validate(schedulable, managedCluster ?? {}, { what, origin: () => origin() }, report) ?? {};
  const written = {
    apiVersion: `${OCM_CLUSTER_GROUP}/v1`,
    kind: 'ManagedCluster',
    ...managedCluster,
    metadata: { ...managedCluster?.metadata, name, labels, annotations },
  };
  return {
    cluster,
    labels,
    claims: Object.fromEntries((status?.clusterClaims ?? []).map((claim) => [claim.name, claim.value])),
    taints: spec?.taints ?? [],
    written,
    onHub: once(() => hubView(written, cluster)),
  };
}

export function meetsSelector({ labelSelector, claimSelector }: GroupSelector, { labels, claims }: Candidate): boolean {
  return matches(labelSelector ?? {}, labels) && matches(claimSelector ?? {}, claims);
}

/** An answer, with what to report if the choice of the cluster turns out to rest on it. */
interface Verdict {
  readonly matches: boolean;
  readonly tell?: () => void;
}

const [MATCH, NO_MATCH]: [Verdict, Verdict] = [{ matches: true }, { matches: false }];

/** The candidates that meet any predicate. An expression that fails on what a cluster has is no match, as in OCM. */
export function meetingPredicates(
  candidates: readonly Candidate[],
  placement: Declared<PlacementSpec>,
  earlier: ReadonlySet<string>,
  report: Report,
): readonly Candidate[] {
  const tests = (placement.spec.predicates ?? []).map(({ requiredClusterSelector }, i) => {
    const selector = requiredClusterSelector ?? {};
    const path = ['predicates', i, 'requiredClusterSelector', 'celSelector', 'celExpressions'];
    const expressions = (selector.celSelector?.celExpressions ?? []).map((source, j) =>
      celTest(source, [...path, j], placement, earlier, report),
    );
    const { labelSelector, claimSelector } = selector;
    const readsClaims = Object.values(claimSelector ?? {}).some((terms) => terms && !isEmpty(terms));
    const warnOfClaims = ({ name }: ClusterModel): void => {
      const message = `${placement.what} selects by claims, which the inventory does not have, so it takes them for none`;
      const at = placement.origin([...path.slice(0, 3), 'claimSelector']);
      report.warning('placement/missing-field', at, message, howToSupply('status.clusterClaims'), name);
    };
    return (candidate: Candidate): Verdict => {
      const { cluster, labels } = candidate;
      if (readsClaims && lacks(cluster, ['status', 'clusterClaims']) && matches(labelSelector ?? {}, labels))
        warnOfClaims(cluster);
      if (!meetsSelector(selector, candidate)) return NO_MATCH;
      const verdicts = expressions.map((test) => test(candidate));
      if (verdicts.includes(NO_MATCH)) return NO_MATCH;
      return verdicts.find((verdict) => !verdict.matches) ?? verdicts.find((verdict) => verdict.tell) ?? MATCH;
    };
  });
  if (tests.length === 0) return candidates;
  return candidates.filter((candidate) => {
    const verdicts = tests.map((test) => test(candidate));
    if (verdicts.includes(MATCH)) return true;
    const kept = verdicts.find((verdict) => verdict.matches);
    for (const { tell } of kept ? [kept] : verdicts) tell?.();
    return kept !== undefined;
  });
}

function celTest(
  source: string,
  path: Path,
  { what, origin }: Declared<PlacementSpec>,
  earlier: ReadonlySet<string>,
  report: Report,
): (candidate: Candidate) => Verdict {
  const problem = celProblem(source, ['managedCluster']);
  const unknown = /no matching overload for '(?:.*?\.)?(\w+)\(/.exec(problem ?? '')?.[1];
  if (unknown === 'scores') {
    const message = `${what}: the CEL function scores needs live AddOnPlacementScores`;
    report.error('placement/live-input', origin(path), message, 'select by a label or claim');
  } else if (unknown) {
    const message = `${what}: the CEL function ${unknown} is not supported with these arguments, in ${show(source)}`;
    report.error('placement/unsupported-cel', origin(path), message, 'use standard CEL, or select by a label or claim');
  } else if (problem) {
    const fix = 'write CEL over the variable "managedCluster", as in managedCluster.metadata.name.startsWith("eu-")';
    report.error('cel/invalid', origin(path), `${what}: ${show(source)} is not valid: ${problem}`, fix);
  }
  if (problem) return () => NO_MATCH;
  const fields = fieldsRead(source);
  // Without a test for presence, an expression fails exactly where a missing field decides.
  const testsPresence = /\bhas\s*\(|[.[]\?|\bin\b|\.annotations\s*(\)|[=!]=|\.\w+\()/.test(source);
  return ({ written, onHub, cluster }) => {
    const result = evaluateCel(source, { managedCluster: onHub() });
    // OCM's RE2 may well accept what JavaScript does not, so this must not pass for "no match".
    if ('error' in result && /regular expression/i.test(result.error)) {
      const message = `${what}: the CEL function matches cannot use its pattern: ${result.error}`;
      report.error('placement/unsupported-cel', origin(path), message, 'write the pattern without inline flags');
    }
    const lacking = 'error' in result || testsPresence ? fields.find((field) => lacks(cluster, field)) : undefined;
    if (lacking) {
      const field = formatPath(lacking);
      const message = `${what} reads ${field}, which the inventory does not have`;
      const tell = (): void =>
        report.error('placement/missing-field', origin(path), message, howToSupply(field), cluster.name);
      return { matches: false, tell };
    }
    if (isTrue(result)) return MATCH;
    // To let go of a chosen cluster deletes what runs there, and the spelling of its file is no reason for that.
    if (!earlier.has(cluster.name) || !isTrue(evaluateCel(source, { managedCluster: written }))) return NO_MATCH;
    const message = `${what} keeps an earlier choice that a hub would not make: ${show(source)} holds only for the file's spelling`;
    const fix = 'test with has() for a list or map that may be empty, and compare a quantity as text, such as "4"';
    const tell = (): void => report.warning('placement/hub-differs', origin(path), message, fix, cluster.name);
    return { matches: true, tell };
  };
}

function isTrue(result: CelResult): boolean {
  return 'value' in result && result.value === true;
}

/** The candidates whose taints are all tolerated. `PreferNoSelect` plays no part, as in OCM. */
export function tolerated(
  candidates: readonly Candidate[],
  { what, origin, spec }: Declared<PlacementSpec>,
  earlier: ReadonlySet<string>,
  report: Report,
): Candidate[] {
  const tolerations = spec.tolerations ?? [];
  const lasts = ({ tolerationSeconds }: Toleration): boolean => typeof tolerationSeconds !== 'number';
  return candidates.filter(({ cluster, taints }) => {
    const repelling = taints.filter(
      ({ effect }) => effect === 'NoSelect' || (effect === 'NoSelectIfNew' && !earlier.has(cluster.name)),
    );
    if (!repelling.every((taint) => tolerations.some((toleration) => fits(toleration, taint)))) return false;
    for (const taint of repelling) {
      if (tolerations.some((toleration) => fits(toleration, taint) && lasts(toleration))) continue;
      report.error(
        'placement/live-input',
        origin(['tolerations', tolerations.findIndex((toleration) => fits(toleration, taint)), 'tolerationSeconds']),
        `${what}: tolerationSeconds for the taint ${show(taint.key)} needs a clock`,
        'remove tolerationSeconds, or the taint',
        cluster.name,
      );
    }
    return true;
  });
}

function fits({ key, effect, operator, value = '' }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === 'Exists' || value === (taint.value ?? '');
}
