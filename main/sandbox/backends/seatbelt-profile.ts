// Writes a compiled profile in the language of sandbox-exec. Of the rules that match an operation, the last decides,
// but one that names the operation outranks any that covers it with a star.
import { dirname } from 'node:path';
import { allows, ruleFor } from '../rules/access.ts';
import type { CompiledProfile } from '../rules/types.ts';

/** As on the other backends: many tools pass over settings that are missing, and stop at those that are forbidden. */
const AS_MISSING = '(with errno ENOENT)';

const BASE = `(version 1)
(deny default)
(deny file-read* ${AS_MISSING})
(deny file-link file-clone file-map-executable process-info*)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.") (sysctl-name-prefix "net.routetable.")
  (sysctl-name-prefix "kern.sysv.sem")
  (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.maxfiles" "kern.maxfilesperproc" "kern.maxproc"
    "kern.ngroups" "kern.secure_kernel" "kern.usrstack64" "kern.version" "sysctl.proc_cputype"
    "sysctl.proc_translated" "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.SystemConfiguration.configd"))
(allow mach-host*)
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow ipc-posix-sem)
(allow ipc-posix-shm* (ipc-posix-name-prefix "/__KMP_REGISTERED_LIB_"))
(allow pseudo-tty)
(allow file-read* (literal "/"))
(allow file-read* (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read-metadata (literal "/dev") (literal "/etc") (literal "/tmp") (literal "/var"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/dtracehelper")
  (literal "/dev/stdin") (literal "/dev/stdout") (literal "/dev/stderr") (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))`;

/** Denying by default does not reach these: XPC, other processes' variables, and writing through a read-only descriptor. */
const LAST = `(deny mach-lookup (xpc-service-name-prefix ""))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny system-fcntl (fcntl-command 80 110))`;

interface Network {
  /** Ports on the host's loopback. */
  ports: number[];
  /** Present if the loopback is open: the ports on which the person's own programs listen. */
  openExcept?: number[];
  hasHosts: boolean;
}

function networkRules({ ports, openExcept, hasHosts }: Network): string[] {
  const lines: string[] = [];
  // Go and pip have this service check certificates. It fetches what a certificate names, so it is a way out.
  if (hasHosts) lines.push('(allow mach-lookup (global-name "com.apple.trustd.agent"))');
  if (openExcept) {
    // `localhost` does not match the address that a dual-stack socket binds. For connecting, Java is told to use IPv4.
    lines.push('(allow network-bind network-inbound (local ip "*:*"))');
    lines.push('(allow network-outbound (remote ip "localhost:*"))');
    for (const port of openExcept) {
      lines.push(`(deny network-outbound (remote ip "localhost:${port}"))`);
      // A more exact address on the same port would take that program's connections.
      lines.push(`(deny network-bind network-inbound (local ip "*:${port}"))`);
    }
  }
  return [...lines, ...ports.map((port) => `(allow network-outbound (remote ip "localhost:${port}"))`)];
}

function* foldersAbove(path: string): Generator<string> {
  for (let above = dirname(path); above !== dirname(above); above = dirname(above)) yield above;
}

/** No path is ever part of the text: each is a parameter, so that no name can be read as a rule. */
export function seatbeltProfile({ rules, links }: Pick<CompiledProfile, 'rules' | 'links'>, network: Network) {
  const names = new Map<string, string>();
  function param(path: string): string {
    if (!names.has(path)) names.set(path, `P${names.size}`);
    return `(param "${names.get(path)}")`;
  }

  const lines = [BASE];
  const passable = new Set(links.flatMap(({ path }) => [path, ...foldersAbove(path)]));
  const pinned = new Set<string>();
  for (const { path, access, why } of rules.toSorted((a, b) => a.path.length - b.path.length)) {
    const below = `(subpath ${param(path)})`;
    // `subpath` alone does not stop the name itself from being made.
    const here = `(literal ${param(path)}) ${below}`;
    const reading = `file-read* file-map-executable file-clone ${here}`;
    lines.push(access === 'none' ? `(deny ${reading} ${AS_MISSING})` : `(allow ${reading})`);
    // Without its `objects` folder, git does not take a repository for one.
    if (why === 'history') lines.push(`(allow file-read* (require-all ${below} (vnode-type DIRECTORY)))`);
    // A hard link is a second name for a file, which its rule would not cover.
    lines.push(`(${access === 'write' ? 'allow' : 'deny'} file-write* file-link ${here})`);
    // Sockets work only in the run's own folders: one in the workspace may be a server of the person's.
    if (why === 'private' && access === 'write') {
      lines.push(`(allow network-bind network-inbound (local unix-socket ${below}))`);
      lines.push(`(allow network-outbound (remote unix-socket ${below}))`);
    }
    if (access === 'write') pinned.add(path);
    for (const above of foldersAbove(path)) {
      if (access !== 'none') passable.add(above);
      // Rules follow names, so renaming or cloning a folder would lift those below it.
      if (access !== 'write' && ruleFor(rules, above)?.access === 'write') pinned.add(above);
    }
  }
  for (const path of passable) {
    lines.push(`(allow file-read-metadata (literal ${param(path)}))`);
    // esbuild lists every folder above a file. It passes over one that is forbidden, and gives up at one that is missing.
    if (!allows(ruleFor(rules, path), 'read'))
      lines.push(
        `(deny file-read-data (require-all (literal ${param(path)}) (vnode-type DIRECTORY)) (with errno EACCES))`,
      );
  }
  for (const path of pinned) lines.push(`(deny file-write-unlink file-clone (literal ${param(path)}))`);
  return {
    text: [...lines, ...networkRules(network), LAST].join('\n'),
    parameters: [...names].map(([path, name]) => `${name}=${path}`),
  };
}
