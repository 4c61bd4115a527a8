import { dnsLabel } from '../model/specs/common.js';
import { rolloutSpec } from '../model/specs/rollout.js';
import { validate } from '../model/validate.js';
import { declare, type Declaring, type Draft } from './declare.js';

export function declareRollout(draft: Draft, { into, report }: Declaring): void {
  // The name is a key in the lock and a word on the command line.
  if (validate(dnsLabel, draft.name, { what: 'the name of a rollout', origin: draft.nameOrigin }, report))
    declare(into.rollouts, rolloutSpec, draft, report);
}
