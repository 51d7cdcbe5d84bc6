export * from './advance.ts';
export * from './check.ts';
export * from './execution.ts';
export * from './health.ts';
export * from './worker.ts';
