import { readdirSync } from "node:fs";
import { describe } from "vitest";
import { bubblewrap } from "../../src/sandbox/bubblewrap.ts";
import { hasEngine } from "../support/engines.ts";
import { conformance } from "./conformance.ts";

const stagesOf = (pid: number) => readdirSync("/var/tmp").filter((name) => name.includes(`-${pid}-`));

describe.skipIf(!(await hasEngine("bubblewrap")))("bubblewrap", () => {
  conformance(bubblewrap, { leftovers: stagesOf });
});
