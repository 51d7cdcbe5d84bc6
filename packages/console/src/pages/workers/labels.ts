import type { Labels } from '@restoreproof/workflows/schemas';

/** Reads `site=fra, tier=gold`. Labels decide where data goes, so nothing unclear is guessed at. */
export function parseLabels(text: string): Labels {
  const labels = new Map<string, string>();
  for (const pair of text
    .replaceAll(/\s*=\s*/g, '=')
    .split(/[\s,]+/)
    .filter(Boolean)) {
    const [, key, value] = /^([^=]+)=([^=]+)$/.exec(pair) ?? [];
    if (!key || !value)
      throw new Error(`"${pair}" is not a label. Write each as name=value, such as site=fra.`);
    if (labels.has(key)) throw new Error(`The label ${key} is given twice. Keep one of its values.`);
    labels.set(key, value);
  }
  return Object.fromEntries(labels);
}
