import { type BackupList, listingTimeoutMs } from '@restoreproof/workflows/api';
import { LiveLine } from '../output/progress.ts';
import { type Client, route } from './client.ts';

export async function fetchBackups(client: Client, plan: string): Promise<BackupList> {
  using line = new LiveLine();
  line.show('A worker is listing the source.');
  return await client.request('GET', route`plans/${plan}/backups`, { timeoutMs: 2 * listingTimeoutMs });
}
