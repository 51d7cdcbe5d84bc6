let collect: NodeJS.GCFunction | undefined;

/** Made on first use, so that no start waits for it. */
function collector(): NodeJS.GCFunction {
  process.getBuiltinModule('node:v8').setFlagsFromString('--expose-gc');
  return process.getBuiltinModule('node:vm').runInNewContext('gc');
}

export function collectGarbage(type: 'major' | 'minor'): void {
  collect ??= collector();
  collect({ type });
}
