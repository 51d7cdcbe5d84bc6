import { describeSource } from '../source-description.ts';

export const file = describeSource(
  ({ location, volume }) => ({ path: location.describe('A file, a folder or a glob.'), volume }),
  {
    title: 'files',
    locationKey: 'path',
    eachKeys: { path: 'glob' },
    argument: { prefix: '', form: 'a path, a glob' },
    options: [],
    programs: [],
    variables: [],
    route: ({ path }) => ({ path }),
    backupNames: ({ path }) => ({ glob: path, described: `a full path that matches ${path}` }),
  },
);
