// Carries JSON messages and TCP connections over one byte stream. Both the host and the executor use it.
import { connect } from 'node:net';
import { Duplex, type Readable, type Writable } from 'node:stream';

/** A frame is its payload's length (4 bytes), its kind (1), a channel (4) and the payload. */
const HEADER_BYTES = 9;
const Kind = { message: 1, open: 2, data: 3, ack: 4, end: 5, close: 6 } as const;
type Kind = (typeof Kind)[keyof typeof Kind];

/** A sender waits for an ack after each piece, so a slow reader holds up its own channel and no other. */
const PIECE_BYTES = 256 * 1024;
const MAX_CHANNELS = 512;
const NOTHING = Buffer.alloc(0);

/** The port that stands for the proxy when the executor opens a channel. */
export const PROXY_PORT = 0;

interface WireOptions {
  side: 'host' | 'executor';
  maxFrameBytes: number;
  /** May throw, which breaks the wire. */
  onMessage(message: unknown): void;
  /** The other side asks for a connection. `accept` tells it that there is one. */
  onChannel(port: number, channel: Duplex, accept: () => void, address?: string): void;
  onBroken(error: unknown): void;
}

class Channel extends Duplex {
  /** Called by the next ack. */
  acked?: () => void;
  owesAck = false;

  constructor(private readonly send: (kind: Kind, payload?: Buffer) => void) {
    super();
    // The other side can cause an error, such as data after the end, and must not crash this one with it.
    this.on('error', () => this.destroy());
  }

  override _read(): void {
    if (!this.owesAck) return;
    this.owesAck = false;
    this.send(Kind.ack);
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: () => void): void {
    this.acked = chunk.length > PIECE_BYTES ? () => this._write(chunk.subarray(PIECE_BYTES), encoding, done) : done;
    this.send(Kind.data, chunk.subarray(0, PIECE_BYTES));
  }

  override _final(done: () => void): void {
    this.send(Kind.end);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    // After an end in both directions the other side closes by itself, once it has read what it holds.
    if (!(this.readableEnded && this.writableFinished)) this.send(Kind.close);
    done(error);
  }
}

export class Wire<Outgoing> {
  private readonly channels = new Map<number, Channel>();
  private nextChannel: number;
  private pending: Buffer[] = [];
  private pendingBytes = 0;
  private wantedBytes = HEADER_BYTES;
  private closed = false;

  constructor(
    input: Readable,
    private readonly output: Writable,
    private readonly options: WireOptions,
  ) {
    this.nextChannel = options.side === 'host' ? 1 : 2;
    input.on('data', (chunk: Buffer) => {
      try {
        if (!this.closed) this.take(chunk);
      } catch (error) {
        this.close();
        options.onBroken(error);
      }
    });
  }

  send(message: Outgoing): void {
    this.write(Kind.message, 0, Buffer.from(JSON.stringify(message)));
  }

  /** Resolves once the other side has a connection to that port. Only the executor heeds a loopback `address`. */
  connect(port: number, address?: string): Promise<Duplex> {
    return new Promise((resolve, reject) => {
      const refuse = () => reject(new Error(`Nothing accepts connections on port ${port}.`));
      if (this.closed || this.channels.size >= MAX_CHANNELS) return refuse();
      const id = this.nextChannel;
      this.nextChannel += 2;
      const channel = this.add(id).once('close', refuse);
      channel.acked = () => resolve(channel.off('close', refuse));
      this.write(Kind.open, id, Buffer.from(address ? `${port} ${address}` : String(port)));
    });
  }

  close(): void {
    this.closed = true;
    for (const channel of this.channels.values()) channel.destroy();
  }

  private add(id: number): Channel {
    const channel = new Channel((kind, payload) => this.write(kind, id, payload));
    this.channels.set(id, channel);
    return channel.once('close', () => this.channels.delete(id));
  }

  private write(kind: Kind, id: number, payload: Buffer = NOTHING): void {
    if (this.closed) return;
    const frame = Buffer.allocUnsafe(HEADER_BYTES + payload.length);
    frame.writeUInt32BE(payload.length, 0);
    frame[4] = kind;
    frame.writeUInt32BE(id, 5);
    payload.copy(frame, HEADER_BYTES);
    this.output.write(frame);
  }

  private take(chunk: Buffer): void {
    this.pending.push(chunk);
    this.pendingBytes += chunk.length;
    if (this.pendingBytes < this.wantedBytes) return;
    let rest = this.pending.length === 1 ? chunk : Buffer.concat(this.pending);
    this.wantedBytes = HEADER_BYTES;
    while (rest.length >= HEADER_BYTES && !this.closed) {
      const end = HEADER_BYTES + rest.readUInt32BE(0);
      if (end > this.options.maxFrameBytes) throw new Error('a frame is too long');
      if (rest.length < end) {
        this.wantedBytes = end;
        break;
      }
      this.receive(rest.readUInt8(4), rest.readUInt32BE(5), rest.subarray(HEADER_BYTES, end));
      rest = rest.subarray(end);
    }
    this.pending = rest.length > 0 ? [rest] : [];
    this.pendingBytes = rest.length;
  }

  private receive(kind: number, id: number, payload: Buffer): void {
    // A channel that is missing was closed from this side while the frame was on its way.
    const channel = this.channels.get(id);
    if (kind === Kind.message) {
      this.options.onMessage(JSON.parse(payload.toString()));
    } else if (kind === Kind.open) {
      if (channel || id % 2 === this.nextChannel % 2) throw new Error('a channel has the wrong number');
      const [port, address] = payload.toString().split(' ');
      if (this.channels.size >= MAX_CHANNELS) this.write(Kind.close, id);
      else this.options.onChannel(Number(port), this.add(id), () => this.write(Kind.ack, id), address);
    } else if (kind === Kind.data) {
      if (payload.length > PIECE_BYTES) throw new Error('a piece of data is too long');
      if (!channel || channel.destroyed) return;
      if (channel.owesAck || channel.readableLength > 4 * PIECE_BYTES) throw new Error('data came without an ack');
      channel.owesAck = true;
      if (payload.length === 0 || channel.push(payload)) channel._read();
    } else if (kind === Kind.ack) {
      const acked = channel?.acked;
      if (channel) channel.acked = undefined;
      acked?.();
    } else if (kind === Kind.end) {
      channel?.push(null);
    } else if (kind === Kind.close) {
      channel?.destroy();
    } else {
      throw new Error('a frame is of no known kind');
    }
  }
}

/**
 * Joins two connections, keeping half-closes. When one is cut off, the other ends after what it was already given.
 * A `pipeline` each way would put so many listeners on each that Node warns of a leak.
 */
export function splice(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    const finish = () => (to.writableFinished ? to.destroy() : to.end(() => to.destroy()));
    from.on('error', () => from.destroy());
    if (from.destroyed) finish();
    else from.once('close', finish).pipe(to);
  }
}

/** Joins a channel to a port on this side's loopback. It does not ask a resolver what `localhost` means. */
export function dial(port: number, channel: Duplex, accept: () => void, host = '127.0.0.1'): void {
  const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
  const fail = () => (host === '127.0.0.1' ? dial(port, channel, accept, '::1') : channel.destroy());
  socket.once('error', fail).once('connect', () => {
    socket.off('error', fail);
    accept();
    splice(socket, channel);
  });
}
