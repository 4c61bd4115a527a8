export { LeafHubs } from './leaf-hubs.js';
export type { HostedHubParameters, HostedHubSet, LeafHubKafka, LeafHubsProps, OperatorRelease } from './props.js';
