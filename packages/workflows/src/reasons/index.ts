export * from './catalogue.ts';
export * from './definition.ts';
export * from './runtime.ts';
export * from './scheduler.ts';
export * from './verifier.ts';
