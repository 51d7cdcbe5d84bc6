import { engineCatalogue, sourceCatalogue } from '@restoreproof/workflows/catalogue';
import { table } from './schema-tables.ts';

function code(...names: string[]): string {
  return names.map((name) => `\`${name}\``).join(', ');
}

export function catalogueTables(): string[] {
  const engines = Object.entries(engineCatalogue);
  return [
    '## Engines',
    table(
      ['engine', 'programs', 'official image', 'variables beside `DATABASE_URL`'],
      engines.map(([name, { programs, image, variables }]) => [
        code(name),
        code(...programs),
        image ? code(image) : "Restoreproof's own",
        code(...variables),
      ]),
    ),
    '## Formats',
    table(
      ['engine', 'format in the evidence', 'made by'],
      engines.flatMap(([name, { formats }]) =>
        Object.entries(formats).map(([format, maker]) => [code(name), code(format), maker]),
      ),
    ),
    '## Sources',
    table(
      ['type', 'as an argument', 'options', 'programs', 'variables'],
      Object.entries(sourceCatalogue).map(([type, { argument, options, programs, variables }]) => [
        code(type),
        argument.form,
        code(...options.map(({ flags }) => flags)),
        code(...programs),
        code(...variables),
      ]),
    ),
  ];
}
