import { z } from 'zod';
import { clusterName, dnsLabel, documented, duration, text } from './common.js';

const FOLDER = /^(?!\.\.?(\/|$))[\w.-]+(\/(?!\.\.?(\/|$))[\w.-]+)*$/;

export const repository = documented({
  /** Where Argo CD and Flux clone from. Credentials do not belong in it. */
  url: text,
  /** Default: `main`. */
  branch: z
    .string()
    .regex(/^\w[\w./-]*$/, 'write the name of a branch, such as main')
    .optional(),
  /** The output folder, from the root of the repository. Default: `dist`. */
  path: z.string().regex(FOLDER, 'write a folder below the root of the repository, such as deploy/dist').optional(),
});

export const argocd = documented({
  /** Where Argo CD runs. Default: `argocd`. */
  namespace: dnsLabel.optional(),
  /** What Argo CD calls a cluster, where that is not its name here: `{ admin: 'in-cluster' }`. */
  destinations: z.record(clusterName, text).optional(),
});

export const flux = documented({
  /** How often drift is corrected. New commits are looked for every minute. Default: `10m`. */
  interval: duration.refine((value) => /[1-9]/.test(value), 'give a duration above zero').optional(),
  /** The Secret in `flux-system` with the credentials for the repository. Default: none. */
  gitSecret: text.optional(),
  /** The Secret in `flux-system` with the keys for SOPS. Default: the controller's own identity. */
  sopsSecret: text.optional(),
});
