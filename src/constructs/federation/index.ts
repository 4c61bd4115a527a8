export { FateFederation, type FateExchangeProps, type FateFederationProps, type FatePartyProps } from './fate.js';
export {
  OpenFlFederation,
  type OpenFlDirectorProps,
  type OpenFlEnvoyProps,
  type OpenFlFederationProps,
} from './openfl.js';
