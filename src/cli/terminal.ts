// Results go to standard output; progress and errors to standard error.
import { printable } from "../base/text.ts";
import { type Lines, render, styled, type Text } from "./text.ts";

export const EXIT = { done: 0, failed: 1, input: 2, interrupted: 130 } as const;

const REPEAT_MS = 1000;

export interface JsonFlag {
  json?: boolean;
}

export class Terminal {
  readonly #interruption = new AbortController();
  #interruptedAt = Number.POSITIVE_INFINITY;
  #listening = false;
  /** The number of live progress lines at the bottom of the screen. */
  #live = 0;

  /** Whether standard error can be redrawn. */
  get isLive(): boolean {
    return process.stderr.isTTY === true && process.env.TERM !== "dumb";
  }

  get interrupted(): boolean {
    return this.#interruption.signal.aborted;
  }

  /** Handles signals for a long command. The first Ctrl-C stops the command cleanly, and the second exits at once. */
  watch(): { signal: AbortSignal; onNote: (message: string) => void } {
    for (const name of this.#listening ? [] : ["SIGINT", "SIGTERM", "SIGHUP"]) {
      process.on(name, () => {
        // `npx` forwards Ctrl-C, so one key press can arrive as two signals.
        if (name === "SIGINT" && performance.now() - this.#interruptedAt > REPEAT_MS) process.exit(EXIT.interrupted);
        if (this.interrupted) return;
        this.#interruptedAt = performance.now();
        this.#interruption.abort();
        this.note("Stopping. Press Ctrl-C again to quit immediately.");
      });
    }
    this.#listening = true;
    return { signal: this.#interruption.signal, onNote: (message) => this.note(styled("dim", message)) };
  }

  /** Prints a command's result, as JSON or for reading. */
  result<T>(result: T, { json }: JsonFlag, lines: (result: T) => Lines): void {
    this.live([]);
    // `printable` writes control characters as escapes that are also valid in JSON.
    if (json) process.stdout.write(`${printable(JSON.stringify(result, null, 2))}\n`);
    else write(process.stdout, lines(result));
  }

  note(text: Text): void {
    this.live([]);
    write(process.stderr, [text]);
  }

  /** Replaces the live lines. Each must be one line; they are cut to the screen's size. */
  live(lines: string[]): void {
    if (!this.isLive || (lines.length === 0 && this.#live === 0)) return;
    // Erase from the first column, because a terminal echoes "^C". Erase line by line, because some terminals keep a
    // cleared screen in their scrollback.
    const erase = `\r\x1b[K${"\x1b[A\x1b[K".repeat(this.#live)}`;
    const fitted = lines.slice(0, (process.stderr.rows || 24) - 1).map((line) =>
      printable(line)
        .replaceAll("\n", " ")
        .slice(0, (process.stderr.columns || 80) - 1),
    );
    process.stderr.write(erase + fitted.map((line) => `${line}\n`).join(""));
    this.#live = fitted.length;
  }
}

function write(stream: NodeJS.WriteStream, lines: Lines): void {
  const colour = stream.isTTY === true && stream.hasColors();
  stream.write(lines.map((line) => `${render(line, colour)}\n`).join(""));
}
