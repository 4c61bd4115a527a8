export { LeafHubs } from './leaf-hubs.js';
export type { HostedHubParameters, HostedHubSet, LeafHubsProps } from './props.js';
