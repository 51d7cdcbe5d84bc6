import { dirname, resolve } from 'node:path';
import { removeWorkloads, startExecutor } from '@restoreproof/executor';
import { RecentLog } from '@restoreproof/executor/answers';
import { type WorkerConfiguration, workerConfigurationSchema } from '@restoreproof/executor/configuration';
import { createLog } from '@restoreproof/service-kit/log';
import type { Command } from 'commander';
import { resolvePath } from '../configuration/paths.ts';
import { readYamlFile } from '../configuration/yaml-file.ts';
import { addressOptions, serve, serviceLogLevel } from '../server/service.ts';
import { readCredentials, readWorkerAddress } from '../server/worker-credentials.ts';

interface Options {
  config?: string;
  identity?: string;
  sandbox: boolean;
  uninstall?: boolean;
}

export function define(command: Command): void {
  const address = addressOptions(command, 7422);
  command
    .option('--config <file>', "the worker's configuration; without one, the local runtime's defaults")
    .option('--identity <file>', 'connect to Redis with this file from "restoreproof workers add"')
    .option('--no-sandbox', 'on the local runtime, restore without bubblewrap')
    .option('--uninstall', 'remove every workload of this worker, and exit')
    .addHelpText(
      'after',
      '\nIt connects to the scheduler at RESTOREPROOF_URL with RESTOREPROOF_WORKER_TOKEN.',
    );

  command.action(async (options: Options) => {
    const recentLog = new RecentLog();
    const log = createLog('executor', serviceLogLevel() ?? 'info', (line) => recentLog.add(line));
    const configuration = await configurationFrom(options);
    if (options.uninstall) return removeWorkloads(configuration, await readWorkerAddress(configuration), log);

    const readIdentity = () => readCredentials(configuration);
    return serve(() => startExecutor({ configuration, readIdentity, address: address(), log, recentLog }));
  });
}

async function configurationFrom({ config, identity, sandbox }: Options): Promise<WorkerConfiguration> {
  const configuration = config
    ? await readYamlFile(config, workerConfigurationSchema)
    : workerConfigurationSchema.parse({});
  const beside = (path: string | undefined) => path && resolvePath(dirname(resolve(config ?? '.')), path);

  configuration.identity = identity ?? beside(configuration.identity);
  if ('local' in configuration) {
    const { local } = configuration;
    local.directory = beside(local.directory);
    local.secrets = beside(local.secrets);
    local.commandFolders = local.commandFolders.map((folder) => beside(folder) ?? folder);
    local.sandbox &&= sandbox;
  }
  return configuration;
}
