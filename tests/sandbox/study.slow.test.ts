import { test } from "vitest";
import { hasEngine } from "../support/engines.ts";
import { expectWholeStudy } from "./study.ts";

for (const engine of ["bubblewrap", "docker", "podman"]) {
  test.skipIf(!(await hasEngine(engine)))(
    `tasks, Git, install, setup, a tool, two conversations, grading and a fork work under ${engine}`,
    () => expectWholeStudy(engine),
  );
}
