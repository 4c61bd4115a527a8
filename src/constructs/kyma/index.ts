export { Kyma } from './kyma.js';
export type { KymaModule, KymaProps, KymaRuntimeSettings } from './props.js';
