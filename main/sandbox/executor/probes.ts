import { once } from 'node:events';
import { accessSync, closeSync, constants, fstatSync, openSync, readlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { codeOf } from '#shared/base/errors';
import { attempt } from '../../base/attempt.ts';
import type { Findings, Probes } from '../channel/protocol.ts';

function failure(action: () => void): string | null {
  try {
    action();
    return null;
  } catch (error) {
    return codeOf(error) ?? 'error';
  }
}

function modifiedAt(path: string): number {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const { mtimeMs } = fstatSync(fd);
  closeSync(fd);
  return mtimeMs;
}

export async function runProbes(probes: Probes): Promise<Findings> {
  const socket = connect(probes.port, '127.0.0.1');
  const [connection] = await Promise.allSettled([once(socket, 'connect')]);
  socket.destroy();
  return {
    create: probes.create.map((path) => failure(() => writeFileSync(path, '', { flag: 'wx' }))),
    alter: probes.alter.map((path) => failure(() => accessSync(path, constants.W_OK))),
    open: probes.open.map((path) => attempt(() => modifiedAt(path)) ?? null),
    connected: connection.status === 'fulfilled',
    sawVariable: probes.variable in process.env,
    pidNamespace: attempt(() => readlinkSync('/proc/self/ns/pid')) ?? null,
  };
}
