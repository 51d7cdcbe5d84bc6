// Free of zod, which the console must not load.

/** The figures of a fleet's coverage, in the order in which every form of the report gives them. */
export const fleetColumns = {
  found: 'Found',
  proven: 'Proven',
  failing: 'Failing',
  stale: 'Stale',
  neverChecked: 'Never checked',
  retired: 'Retired',
} as const;
