import { idSchema } from '@restoreproof/workflows/schemas';
import type { Command } from 'commander';
import { serverOptions } from '../client/connect.ts';
import { parsedBy } from '../options.ts';
import { jsonOption } from '../output/print.ts';
import { LiveLine } from '../output/progress.ts';
import { datedName, writePrivateFile } from '../private-file.ts';
import { collectBundle } from '../support/collect.ts';
import { redact } from '../support/redact.ts';

interface Options {
  output?: string;
  redactPaths?: boolean;
}

export function define(command: Command): void {
  const client = serverOptions(command);
  const show = jsonOption(command);

  command
    .argument('[check]', 'only what concerns this check', parsedBy(idSchema))
    .option('-o, --output <file>', 'where to write it (default: restoreproof-support-TIME.json)')
    .option('--redact-paths', "also take out backups' paths and addresses")
    .action(async (check: string | undefined, { output, redactPaths = false }: Options) => {
      const file = output ?? datedName('restoreproof-support', 'json');
      const secrets = [process.env.RESTOREPROOF_TOKEN?.trim() ?? ''];

      const missing = await writePrivateFile(file, { replace: false }, async (handle) => {
        using line = new LiveLine();
        const bundle = await collectBundle(client(), check, (part) => line.show(`Collecting ${part}`));
        await handle.writeFile(
          `${JSON.stringify(redact(bundle, { secrets, paths: redactPaths }), null, 2)}\n`,
        );
        return bundle.missing;
      });

      show({ file, missing }, () => [
        ...missing.map(({ part, cause }) => `Left out ${part}: ${cause}`),
        `Wrote ${file}. Secrets are redacted, but it names plans, tables and hosts: read it before you send it.`,
      ]);
    });
}
