import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { jsonSchema } from '../../scripts/json-schema.js';
import { ROOT } from '../support/project.js';

test('the entry point exports these names, each of which is a promise', () => {
  const entry = join(ROOT, 'lib/index.d.ts');
  const program = ts.createProgram([entry], { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const names = checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)!)!)
    .map(({ name }) => name);
  expect(names.sort()).toMatchInlineSnapshot(`
    [
      "ApplyOptions",
      "ApplyResult",
      "Binding",
      "BindingProps",
      "BuildContext",
      "Change",
      "Cluster",
      "ClusterProps",
      "ClusterRef",
      "ClusterView",
      "Clusters",
      "Component",
      "Danger",
      "Diagnostic",
      "Diff",
      "DiffOptions",
      "DriftOptions",
      "DriftResult",
      "Fact",
      "FateExchangeProps",
      "FateFederation",
      "FateFederationProps",
      "FatePartyProps",
      "FieldFactProps",
      "Fleet",
      "FleetDiff",
      "FleetError",
      "FleetProps",
      "Gate",
      "HelmLayer",
      "HelmProps",
      "HostedHubParameters",
      "HostedHubSet",
      "IngressHosts",
      "KubernetesObject",
      "KustomizeProps",
      "Kyma",
      "KymaModule",
      "KymaProps",
      "KymaRuntimeSettings",
      "LeafHubKafka",
      "LeafHubs",
      "LeafHubsProps",
      "Liqo",
      "LiqoClusterSettings",
      "LiqoOffloadingProps",
      "LiqoPeeringOptions",
      "LiqoProps",
      "LiqoV0",
      "LiqoV0ClusterSettings",
      "LiqoV0PeeringOptions",
      "LiqoV0Props",
      "MarkProps",
      "ObserveOptions",
      "ObserveResult",
      "ObservedFact",
      "OpenFlDirectorProps",
      "OpenFlEnvoyProps",
      "OpenFlFederation",
      "OpenFlFederationProps",
      "OperatorRelease",
      "Override",
      "OverrideProps",
      "PerCluster",
      "Readout",
      "ReplicaDivision",
      "ReplicaDivisionProps",
      "Rollout",
      "RolloutProps",
      "Rule",
      "RuleProps",
      "SecretReference",
      "SecretReferenceProps",
      "SecretSource",
      "SecretSources",
      "ServiceAddress",
      "ServiceAddressProps",
      "Unit",
      "UnitProps",
      "UnitRef",
      "WaveProps",
      "apply",
      "diff",
      "drift",
      "mark",
      "marks",
      "observe",
      "secretResolver",
    ]
  `);
});

test('the editor schema is that of the YAML kinds', () => {
  expect(readFileSync(join(ROOT, 'schemas/fleetc.json'), 'utf8')).toBe(jsonSchema());
});
