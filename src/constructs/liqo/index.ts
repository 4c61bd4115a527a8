export { Liqo, type LiqoProps } from './liqo.js';
export { LiqoV0, type LiqoV0ClusterSettings, type LiqoV0PeeringOptions, type LiqoV0Props } from './liqo-v0.js';
export type { LiqoClusterSettings, LiqoOffloadingProps, LiqoPeeringOptions } from './settings.js';
