import { expect, test, vi } from "vitest";
import { Pacer } from "../../src/attempt/pacer.ts";
import { Room } from "../../src/sandbox/room.ts";

test.each([
  ["reached two minutes only through lost time", { seconds: 125, lost: 60 }, ["crowded"]],
  ["would have taken two minutes alone", { seconds: 125, lost: 5 }, []],
  ["ended in time", { seconds: 100, lost: 60 }, []],
  ["ran beside no other run", { seconds: 125, lost: 60, runs: 1 }, []],
  ["was timed by the bare agent", { seconds: 125, lost: 60, isProgram: false }, []],
])("a run is repeated only if our load may have timed a command out: one that %s", async (_, step, causes) => {
  const { seconds, lost, runs = 4, isProgram = true } = step;
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  const [load, stops] = [{ delay: 0, demand: 0 }, []];
  const pacer = new Pacer({
    participant: "subject",
    isProgram,
    sandboxes: [{ load }],
    journal: { signal: new AbortController().signal, stop: ({ cause }) => stops.push(cause) },
    surroundings: { room: new Room(2), budget: () => "covered", mostRuns: () => runs },
  });
  await pacer.beforeDelivery({ blocks: [{ kind: "call" }] });
  now.mockReturnValue(seconds * 1000);
  load.delay = lost;
  await pacer.beforeCall(() => true);
  now.mockRestore();
  expect(stops).toEqual(causes);
});
