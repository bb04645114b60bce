import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { measureLoad } from "../../src/sandbox/guest/load.ts";
import { Room } from "../../src/sandbox/room.ts";

describe("in one second on four processors", () => {
  test.each([
    ["a sleeping sandbox loses nothing", { ran: 0, waited: 0, used: 0, threads: 0 }, 0, 0],
    [
      "one thread that gets a third of a processor loses two thirds",
      { ran: 1 / 3, waited: 2 / 3, used: 0.33, threads: 1 },
      1,
      2 / 3,
    ],
    [
      "eight threads that share the machine only with each other lose nothing",
      { ran: 4, waited: 4, used: 4, threads: 8 },
      4,
      0,
    ],
    ["eight threads that get half of the machine lose half", { ran: 2, waited: 6, used: 2, threads: 8 }, 4, 0.5],
    ["a brief task loses only its wait", { ran: 0.1, waited: 0.2, used: 0.1, threads: 1 }, 0.3, 0.2],
    [
      "a loop of short-lived processes is judged by the ones seen",
      { ran: 0.01, waited: 0.01, used: 0.5, threads: 1 },
      1,
      0.5,
    ],
  ])("%s", (_name, activity, demand, delay) => {
    expect(measureLoad(activity, 1, 4)).toEqual({ demand: expect.closeTo(demand), delay: expect.closeTo(delay) });
  });

  test("some time always counts, and none is lost without a wait", () => {
    const seconds = fc.double({ min: 0, max: 8, noNaN: true }).map((value) => Math.round(value * 1e6) / 1e6);
    const activity = fc.record({ ran: seconds, waited: seconds, used: seconds, threads: fc.nat(20) });
    fc.assert(
      fc.property(activity, (one) => {
        const { delay } = measureLoad(one, 1, 4);
        expect(delay >= 0 && delay <= 0.9).toBe(true);
        expect(measureLoad({ ...one, waited: 0 }, 1, 4).delay).toBeCloseTo(0);
      }),
      { seed: 2 },
    );
  });
});

describe("room on two processors", () => {
  afterEach(() => vi.useRealTimers());

  /** `enter` adds work with a demand. `started` gets the function that ends each piece of work that was let in. */
  function open() {
    vi.useFakeTimers();
    const [room, started] = [new Room({ processors: 2 }), []];
    const enter = (demand, signal = new AbortController().signal) =>
      void room.enter(() => demand, signal).then((leave) => started.push(leave));
    return { enter, started, pass: (ms) => vi.advanceTimersByTimeAsync(ms) };
  }

  test("quick or idle work never waits", async () => {
    const { enter, started, pass } = open();
    for (const demand of [0, 0, 1]) enter(demand);
    await pass(2000);
    for (const demand of [2, 2, 2]) enter(demand);
    await pass(0);
    expect(started).toHaveLength(6);
  });

  test("work waits while the processors are taken, and is then let in one piece at a time", async () => {
    const { enter, started, pass } = open();
    enter(2);
    await pass(1000);
    for (const demand of [1, 1, 1]) enter(demand);
    await pass(60_000);
    expect(started).toHaveLength(1);
    started[0]();
    await pass(500);
    expect(started).toHaveLength(2);
    await pass(10_000);
    expect(started).toHaveLength(3);
  });

  test("a wait ends when its work is aborted, or after four minutes", async () => {
    const { enter, started, pass } = open();
    const controller = new AbortController();
    enter(2);
    await pass(1000);
    enter(1, controller.signal);
    enter(1);
    controller.abort();
    await pass(239_000);
    expect(started).toHaveLength(2);
    await pass(1000);
    expect(started).toHaveLength(3);
  });
});
