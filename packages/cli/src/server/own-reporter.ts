import type { Environment } from '@restoreproof/service-kit/environment';
import type { Configuration } from '@restoreproof/workflows/schemas';

/** The environment of the reporter in `up`. Its operator wrote the configuration, and so gives what that names. */
export function reporterEnvironment(url: string, configuration: Configuration | undefined): Environment {
  const values = (configuration?.channels ?? []).flatMap((channel): unknown[] => Object.values(channel));
  const grants = (kind: 'env' | 'file', given = '') => {
    const named = values.flatMap((value) => (value as Record<string, string> | undefined)?.[kind] ?? []);
    return [given, ...named.map((name) => `${configuration?.project}=${name}`)].join(',');
  };

  const { env } = process;
  return {
    ...env,
    RESTOREPROOF_PUBLIC_URL: env.RESTOREPROOF_PUBLIC_URL || url,
    RESTOREPROOF_CHANNEL_ENV: grants('env', env.RESTOREPROOF_CHANNEL_ENV),
    RESTOREPROOF_CHANNEL_FILES: grants('file', env.RESTOREPROOF_CHANNEL_FILES),
  };
}
