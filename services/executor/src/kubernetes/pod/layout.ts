/** Where the image holds dist/. */
export const distInImage = '/opt/restoreproof/dist';

/** A volume that `install` fills, and that the other containers only read. */
export const programFolder = '/restoreproof/program';

export const program = {
  loader: `${programFolder}/ld.so`,
  libraries: `${programFolder}/lib`,
  node: `${programFolder}/node`,
  dist: `${programFolder}/dist`,
  passwd: `${programFolder}/passwd`,
};

/** Starts pod.js in an image that has no Node. */
export const podProgram = [
  program.loader,
  '--library-path',
  program.libraries,
  program.node,
  `${program.dist}/pod.js`,
];

/** Holds the Pod's `network-closed` annotation, once it has one. */
export const networkClosedFile = '/restoreproof/pod/network-closed';

/** Where the containers leave each other marks. */
export const turnsFolder = '/restoreproof/turns';

export const scratchFolder = '/restoreproof/scratch';

/** The source's Secret as files, for the tools that take a path: a certificate, a key file. */
export const secretFolder = '/restoreproof/secret';

export const summaryFile = '/dev/termination-log';

/** The probe of NetworkPolicies listens on both ports, and only the first is opened to its client. */
export const probePorts = { allowed: 8001, denied: 8002 };
