import type { Writable } from "node:stream";

// A frame is two 32-bit lengths, a JSON message and a body of raw bytes.
const PREFIX_BYTES = 8;
const EMPTY: Buffer = Buffer.alloc(0);

export function writeFrame(output: Writable, message: object, body: Uint8Array = EMPTY, done?: () => void): void {
  const json = Buffer.from(JSON.stringify(message));
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(json.length, 0);
  prefix.writeUInt32BE(body.length, 4);
  output.write(Buffer.concat([prefix, json, body]), done);
}

export interface FrameHandler<Message> {
  maxMessageBytes: number;
  /** Called before any of the body is kept; throws to refuse the frame. */
  accept(message: unknown, bodyBytes: number): Message;
  receive(message: Message, body: Buffer): void;
}

/** Returns the function to feed with a stream's chunks. It throws on a bad frame, and must not be fed after that. */
export function frameReader<Message>(handler: FrameHandler<Message>): (chunk: Buffer) => void {
  let part = EMPTY;
  let filled = 0;
  let onFull: (part: Buffer) => void;

  function expect(bytes: number, then: (part: Buffer) => void): void {
    part = Buffer.allocUnsafe(bytes);
    filled = 0;
    onFull = then;
  }

  function onPrefix(prefix: Buffer): void {
    const messageBytes = prefix.readUInt32BE(0);
    const bodyBytes = prefix.readUInt32BE(4);
    if (messageBytes > handler.maxMessageBytes) throw new Error("a message is too long");
    expect(messageBytes, (json) => {
      const message = handler.accept(JSON.parse(json.toString()), bodyBytes);
      expect(bodyBytes, (body) => {
        expect(PREFIX_BYTES, onPrefix);
        handler.receive(message, body);
      });
    });
  }

  expect(PREFIX_BYTES, onPrefix);
  return (chunk) => {
    let offset = 0;
    while (offset < chunk.length || filled === part.length) {
      const copied = chunk.copy(part, filled, offset);
      offset += copied;
      filled += copied;
      if (filled === part.length) onFull(part);
    }
  };
}
