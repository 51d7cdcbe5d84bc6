// What `{each}` means in a source. It loads no library, so `verify --each` starts fast.
export * from './glob.ts';
export * from './member-match.ts';
export * from './placeholder.ts';
