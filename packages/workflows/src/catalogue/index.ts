// What is known of each engine and source without running anything. It loads no library, so `verify` starts fast.
export * from './engines.ts';
export * from './route.ts';
export * from './source-description.ts';
export * from './sources.ts';
