/** The endings are named, since MariaDB keeps an index of each log as `.idx`, and other logs have numbers too. */
const logName =
  /^(?!aria_log\.|.*relay)(?<name>(?<stem>.+)\.(?<digits>\d{6,}))(\.(gz|zst|zstd|xz|bz2|lz4|age|gpg|pgp|asc|enc|partial|part|tmp))*$/;

export function partName(fileName: string): { name?: string; stem?: string; digits?: string } | undefined {
  return logName.exec(fileName)?.groups;
}
