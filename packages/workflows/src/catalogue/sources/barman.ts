import { overHttp } from '../route.ts';
import { describeSource } from '../source-description.ts';
import { endpointOption, storeKeys, storeVariables } from './s3.ts';

const bucketUrl = /^s3:\/\/[^/]+/;

export const barman = describeSource(
  ({ z, location }) => ({
    url: location
      .regex(bucketUrl, 'Expected s3://BUCKET/PREFIX')
      .describe("`s3://BUCKET/PREFIX`, which is CloudNativePG's `destinationPath`."),
    server: z.string().min(1).max(255).optional().describe('Needed where the prefix has several.'),
    ...storeKeys(z),
  }),
  {
    title: 'Barman Cloud',
    locationKey: 'url',
    eachKeys: { server: 'text' },
    holdsLogs: true,
    argument: {
      prefix: 'barman:',
      form: 'barman:s3://...',
      mistake: (url) =>
        bucketUrl.test(url) ? undefined : 'A Barman Cloud source is barman:s3://BUCKET/PREFIX.',
    },
    options: [
      { key: 'server', flags: '--server <name>', help: 'where the prefix has several' },
      endpointOption,
    ],
    programs: [],
    variables: storeVariables,
    otherAddresses: ({ endpoint }) => (endpoint ? [endpoint] : []),
    filters: ({ server }) => [server],
    route: ({ endpoint }) => overHttp(endpoint),
    backupNames: () => ({ pattern: /^\d{8}T\d{6}$/, described: "a backup's id" }),
  },
);
