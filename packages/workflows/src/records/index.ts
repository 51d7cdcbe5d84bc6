export * from './advance-check.ts';
export * from './alarm.ts';
export * from './assignment-list.ts';
export * from './check.ts';
export * from './delivery.ts';
export * from './plan.ts';
export * from './worker.ts';
