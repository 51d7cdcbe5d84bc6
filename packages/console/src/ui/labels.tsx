import type { Labels } from '@restoreproof/workflows/schemas';

export function labelTags({ labels = {} }: { labels?: Labels | undefined }) {
  return Object.entries(labels).map(([key, value]) => (
    <span key={key} className="tag">
      {key}={value}
    </span>
  ));
}
