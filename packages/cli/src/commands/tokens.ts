import {
  type IssuedToken,
  type Role,
  roleSchema,
  type TokenView,
  tokenNameSchema,
} from '@restoreproof/workflows/api';
import { durationSchema } from '@restoreproof/workflows/schemas';
import { type Command, Option } from 'commander';
import { route } from '../client/client.ts';
import { serverOptions } from '../client/connect.ts';
import { parsedBy } from '../options.ts';
import { relativeTime } from '../output/phrases.ts';
import { jsonOption, printNote, printWarnings } from '../output/print.ts';
import { table } from '../output/table.ts';
import type { Text } from '../output/text.ts';

export function define(command: Command): void {
  const client = serverOptions(command);
  const show = jsonOption(command);

  command
    .command('list', { isDefault: true })
    .description('list the tokens')
    .action(async () => show(await client().list<TokenView>('tokens'), tokenTable));

  command
    .command('create')
    .description('create a token and print it, this once')
    .argument('<name>', 'who or what will use it, such as "Jane Doe"', parsedBy(tokenNameSchema))
    .addOption(
      new Option('--role <role>', 'what it may do').choices(roleSchema.options).makeOptionMandatory(),
    )
    .option('--plan <name...>', 'the only plans that a trigger token may run')
    .option(
      '--expires-in <duration>',
      'when it stops working, such as 90d (default: never)',
      parsedBy(durationSchema),
    )
    .action(
      async (
        name: string,
        { role, plan: plans, expiresIn }: { role: Role; plan?: string[]; expiresIn?: string },
      ) => {
        const issued = await client().post<IssuedToken>('tokens', { name, role, plans, expiresIn });
        show(issued, ({ token }) => [token]);
        printNote([`Keep it now: the server stores only its hash. Clients read it from RESTOREPROOF_TOKEN.`]);
        printWarnings(issued.warnings);
      },
    );

  command
    .command('revoke')
    .description('revoke a token')
    .argument('<token>', 'its name or id', parsedBy(tokenNameSchema))
    .action(async (token: string) => {
      await client().delete(route`tokens/${token}`);
      show({ revoked: token }, () => [`Revoked token ${token}.`]);
    });
}

function tokenTable(tokens: TokenView[]): Text[] {
  return table(
    tokens,
    {
      name: (token) => token.name,
      id: (token) => token.id,
      role: (token) => token.role,
      created: (token) => relativeTime(token.createdAt),
      'last used': ({ lastUsedAt }) => lastUsedAt && relativeTime(lastUsedAt),
      expires: ({ expiresAt }) => (expiresAt ? relativeTime(expiresAt) : 'never'),
      plans: (token) => token.plans?.join(', '),
    },
    'No tokens yet. Create one with "restoreproof tokens create NAME --role ROLE".',
  );
}
