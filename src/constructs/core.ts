// The nouns. The libraries beside this file are written on these exports alone.
export { FleetError, type Diagnostic } from '../model/diagnostic.js';
export type { IngressHosts, ServiceAddress } from '../model/needs.js';
export type { Gate } from '../model/specs/gate.js';
export type { SecretSource } from '../model/specs/secret-reference.js';
export type { UnitRef } from '../model/tree-format.js';
export { Binding, type BindingProps } from './binding.js';
export type { ClusterView } from './cluster-view.js';
export { Cluster, type ClusterProps } from './cluster.js';
export { Component } from './component.js';
export { Fact, type ClusterRef, type FieldFactProps, type ServiceAddressProps } from './fact.js';
export { Fleet, type FleetProps } from './fleet.js';
export { mark, marks, type MarkProps } from './marks.js';
export { Override, type OverrideProps } from './override.js';
export type { BuildContext } from './recipe.js';
export { Rule, type RuleProps } from './rule.js';
export { SecretReference, type SecretReferenceProps } from './secret-reference.js';
export type { Clusters } from './selection.js';
export { Unit, type KubernetesObject, type PerCluster, type UnitProps } from './unit.js';
