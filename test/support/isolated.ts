/**
 * The start of a command line that runs a script with no network and an empty /dev/shm, and ends the servers that it
 * leaves. Database servers refuse to run as root, so the script poses as nobody.
 */
export const isolated = [
  ...['bwrap', '--dev-bind', '/', '/', '--tmpfs', '/dev/shm', '--proc', '/proc', '--die-with-parent'],
  ...[
    '--unshare-net',
    '--unshare-pid',
    '--unshare-ipc',
    '--unshare-user',
    '--uid',
    '65534',
    '--gid',
    '65534',
  ],
];
