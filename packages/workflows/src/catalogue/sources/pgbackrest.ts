import { httpPortOf } from '../route.ts';
import { describeSource } from '../source-description.ts';
import { endpointOption, storeKeys, storeVariables } from './s3.ts';

const pathOrBucket = /^(s3:\/\/[^/]+|(?![a-z][a-z0-9+]*:\/\/).)/;

export const pgbackrest = describeSource(
  ({ z, location, volume }) => ({
    repository: location
      .regex(pathOrBucket, 'Expected a path, or s3://BUCKET/PATH')
      .describe('A path or `s3://BUCKET/PATH`: the folder that holds `archive` and `backup`.'),
    stanza: z.string().min(1).max(255).optional().describe('Needed where the repository has several.'),
    ...storeKeys(z),
    volume,
  }),
  {
    title: 'pgBackRest',
    locationKey: 'repository',
    eachKeys: { stanza: 'text' },
    holdsLogs: true,
    argument: {
      prefix: 'pgbackrest:',
      form: 'pgbackrest:REPOSITORY',
      mistake: (repository) =>
        pathOrBucket.test(repository) ? undefined : 'A pgBackRest repository is a path, or s3://BUCKET/PATH.',
    },
    options: [
      { key: 'stanza', flags: '--stanza <name>', help: 'where the repository has several' },
      endpointOption,
    ],
    programs: ['pgbackrest'],
    variables: ['PGBACKREST_REPO1_CIPHER_PASS', ...storeVariables],
    otherAddresses: ({ endpoint }) => (endpoint ? [endpoint] : []),
    filters: ({ stanza }) => [stanza],
    route: ({ repository, endpoint }) =>
      // pgBackRest uses no proxy.
      repository.startsWith('s3://')
        ? { port: httpPortOf(endpoint ?? ''), speaksHttp: false }
        : { path: repository },
    backupNames: () => ({ pattern: /^\d{8}-\d{6}F(_\d{8}-\d{6}[DI])?$/, described: "a backup's label" }),
  },
);
