/** Keeps the start and the end of a stream, `limit` bytes in all. */
export class Output {
  private readonly headLimit: number;
  private readonly tailLimit: number;
  private readonly head: Buffer[] = [];
  private tail: Buffer[] = [];
  private tailBytes = 0;
  private total = 0;

  constructor(limit: number) {
    this.headLimit = Math.ceil(limit / 2);
    this.tailLimit = limit - this.headLimit;
  }

  /** Copies what it keeps, so the caller may reuse `chunk`. */
  add(chunk: Buffer): void {
    const room = Math.max(0, this.headLimit - this.total);
    this.total += chunk.length;
    if (room > 0) this.head.push(Buffer.from(chunk.subarray(0, room)));
    const rest = chunk.subarray(Math.max(room, chunk.length - this.tailLimit));
    if (rest.length === 0) return;
    this.tail.push(Buffer.from(rest));
    this.tailBytes += rest.length;
    if (this.tailBytes > 2 * this.tailLimit) this.trim();
  }

  finish(): { kept: Buffer; dropped: number } {
    this.trim();
    const kept = Buffer.concat([...this.head, ...this.tail]);
    return { kept, dropped: this.total - kept.length };
  }

  private trim(): void {
    const end = Buffer.concat(this.tail).subarray(Math.max(0, this.tailBytes - this.tailLimit));
    this.tail = [end];
    this.tailBytes = end.length;
  }
}
