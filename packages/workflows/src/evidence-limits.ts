// Free of zod, so that a small `verify` starts quickly.

/** The most that one piece of evidence may take as JSON. */
export const maxEvidenceBytes = 4 * 1024 * 1024;

export const maxReasonLength = 2000;

/** How many of a source's backups, from the newest on, a listing gives. */
export const maxListedBackups = 1000;

export const maxLostTables = 20;
export const maxTableKeyLength = 1024;
