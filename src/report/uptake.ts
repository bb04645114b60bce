// Counts the runs that used each instruction file, skill and MCP server.
import type { Design } from "../format/design.ts";
import { countsInRates } from "../format/ends.ts";
import type { Scaffold } from "../format/scaffold.ts";
import type { RunState } from "../record/runs.ts";
import { isSkill } from "../referee/project-texts.ts";
import { listOffered } from "../referee/uptake.ts";

export interface Uptake {
  /** A `file` holds instructions, a command or a sub-agent. */
  kind: "file" | "skill" | "mcp";
  /** A path, or a server's name. */
  name: string;
  /** For each arm that offered it, `k` of the `n` counted runs that had it used it. */
  arms: { arm: string; k: number; n: number }[];
}

export function countUptake({ scaffolds, arms }: Design, runs: RunState[]): Uptake[] {
  const offers = new Map<Scaffold, ReturnType<typeof listOffered>>();
  const rows = new Map<string, Uptake>();
  const add = (kind: Uptake["kind"], name: string, arm: string, isUsed: boolean): void => {
    const row = rows.get(`${kind} ${name}`) ?? { kind, name, arms: arms.map(({ id }) => ({ arm: id, k: 0, n: 0 })) };
    rows.set(`${kind} ${name}`, row);
    for (const cell of row.arms)
      if (cell.arm === arm) Object.assign(cell, { k: cell.k + Number(isUsed), n: cell.n + 1 });
  };
  for (const { arm, attempts, end } of runs) {
    const used = attempts.at(-1)?.tallies[0]?.used;
    const scaffold = used && scaffolds[arm.subject.agent.scaffold];
    if (!used || !scaffold || !countsInRates(end)) continue;
    const offered = offers.get(scaffold) ?? listOffered(scaffold);
    offers.set(scaffold, offered);
    for (const path of offered.files) add(isSkill(path) ? "skill" : "file", path, arm.id, used.files.includes(path));
    for (const server of offered.servers) add("mcp", server, arm.id, used.servers.includes(server));
  }
  return [...rows]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, row]) => ({ ...row, arms: row.arms.filter(({ n }) => n > 0) }));
}
