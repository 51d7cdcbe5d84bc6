import { overHttp } from '../route.ts';
import { describeSource, type KeyTypes } from '../source-description.ts';

const objectUrl = /^s3:\/\/[^/]+\/.+/;

/** What every source in a bucket takes. */
export const storeKeys = (z: KeyTypes['z']) => ({
  endpoint: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe('The address of an S3-compatible store.'),
  region: z.string().max(64).optional(),
});

export const endpointOption = {
  key: 'endpoint',
  flags: '--endpoint <url>',
  help: 'the address of a compatible store',
};

export const storeVariables = [
  'AWS_ACCESS_KEY_ID',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_REGION',
  'AWS_ENDPOINT_URL',
];

export const s3 = describeSource(
  ({ z, location }) => ({
    url: location
      .regex(objectUrl, 'Expected s3://BUCKET/KEY')
      .describe('`s3://BUCKET/KEY`; the key may be a glob.'),
    ...storeKeys(z),
  }),
  {
    title: 'S3',
    locationKey: 'url',
    eachKeys: { url: 'glob' },
    argument: {
      prefix: 's3://',
      form: 's3://...',
      mistake: (url) =>
        objectUrl.test(url)
          ? undefined
          : 'An S3 source is s3://BUCKET/KEY. The key may be a glob, such as *.dump.',
    },
    options: [endpointOption],
    programs: [],
    variables: storeVariables,
    otherAddresses: ({ endpoint }) => (endpoint ? [endpoint] : []),
    route: ({ endpoint }) => overHttp(endpoint),
    backupNames: ({ url }) => ({ glob: url, described: `a URL that matches ${url}` }),
  },
);
