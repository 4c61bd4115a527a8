/** The most objects that one cluster may lose at once, in review and when pruning, unless the user says otherwise. */
export const DEFAULT_MAX_DELETIONS = 20;
