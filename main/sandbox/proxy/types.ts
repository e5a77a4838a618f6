import type { Duplex } from 'node:stream';
import type { HostAttempt } from '#shared/domain/boundary';

export interface ProxyOptions {
  /** The rules in force, asked for at each attempt: `example.org`, `*.example.org`, `127.0.0.2:8080`. */
  hosts(): readonly string[];
  /** The person's environment, for their own upstream proxy. */
  env: NodeJS.ProcessEnv;
  /** Told before anything is sent. If it throws, nothing is. */
  onAttempt(attempt: HostAttempt): void;
  /** Where `localhost`, `127.0.0.1` and `::1` lead, for a client that is outside the boundary. */
  connectInside?(port: number): Promise<Duplex>;
  /** For a client inside the boundary: a server in there that this host leads to. It comes before any rule. */
  ownServer?(host: string, port: number): Promise<Duplex | undefined>;
  /** `user:password`, which every client must give. For a proxy behind a port that other programs can reach. */
  credentials?: string;
  /** The person chose the hosts as servers of their own, so a name may lead to a private address. */
  privateNames?: boolean;
  /** The addresses of a name. By default the system's resolver. */
  resolve?(name: string): Promise<string[]>;
}
