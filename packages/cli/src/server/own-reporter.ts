// The reporter that `up` starts and owns.
import { isDeepStrictEqual } from 'node:util';
import { startReporter } from '@restoreproof/reporter';
import type { Environment } from '@restoreproof/service-kit/environment';
import type { Logger } from '@restoreproof/service-kit/log';
import type { Service } from '@restoreproof/service-kit/shutdown';
import { type Configuration, channelWarnings, secretNamesOf } from '@restoreproof/workflows/schemas';

interface Options {
  redisUrl: string;
  /** The console's address. */
  url: string;
  log: Logger;
}

export class OwnReporter implements Service {
  readonly #options: Options;
  #running: { environment: Environment; service: Service } | undefined;

  constructor(options: Options) {
    this.#options = options;
  }

  /** Starts it, or starts it again when the configuration names other variables or files. */
  async follow(configuration: Configuration | undefined): Promise<void> {
    const { redisUrl, url, log } = this.#options;
    const environment = reporterEnvironment(url, configuration);
    const before = this.#running;
    if (isDeepStrictEqual(environment, before?.environment)) return;

    // Any number of reporters may run, so the old one stays until the new one has started.
    this.#running = { environment, service: await startReporter({ redisUrl, environment, log }) };
    await before?.service.close();
  }

  async close(): Promise<void> {
    await this.#running?.service.close();
  }
}

/** Its operator wrote the configuration, and so gives what that names. */
function reporterEnvironment(url: string, configuration: Configuration | undefined): Environment {
  const grants = (kind: 'env' | 'file', given = '') => {
    const named = (configuration?.channels ?? []).flatMap((channel) => secretNamesOf(channel, kind));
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

export function unsetVariableWarnings({ project, channels }: Configuration): string[] {
  const variables = {
    grants: [{ what: '*' }],
    set: Object.keys(process.env).filter((name) => process.env[name]),
  };
  return channels
    .flatMap((channel) => channelWarnings(channel, project, variables))
    .map((warning) => `${warning} Set it, and start "restoreproof up" again.`);
}
