// An experiment with every default spelled out: the `resolved` part of a lock.

import * as z from "zod";
import { Sha256 } from "../base/hash.ts";
import { Measures } from "./measures.ts";
import { Name } from "./names.ts";
import { type AgentSettings, Allowance, Participant, Partner } from "./participant.ts";
import type { SandboxSettings } from "./sandbox.ts";
import { Scaffold } from "./scaffold.ts";
import { type PlannedStart, Prefix, Start } from "./start.ts";
import { type PlannedTask, Task } from "./task.ts";
import { Template, Values } from "./values.ts";

/** In a study with tasks, `armOn` returns the arm as it is on one task. */
export const Arm = z.object({
  id: Name,
  levels: z.record(z.string(), z.string()),
  repeats: z.int(),
  subject: Participant,
  /** The partners, in the order in which they speak. */
  partners: z.array(Partner),
  /** The limits for all roles of one run together. */
  total: Allowance,
  /** The experiment's values, overridden by those of the arm's levels. */
  values: Values,
  /** The arm's texts that contain a task's values. */
  templates: z.array(Template),
  /** The tasks on which a participant's scaffold differs from the one that its agent names. */
  taskScaffolds: z.array(z.object({ task: z.string(), participant: Name, scaffold: Sha256 })),
  /** What the subject's `install` made on each task that has one. It is absent if there are none. */
  taskInstalls: z.array(z.object({ task: z.string(), sha256: Sha256 })).optional(),
  /** This is set only in a fork. */
  start: Start.optional(),
});
export type Arm = z.infer<typeof Arm>;

export const Run = z.object({ id: Name, arm: Name, task: z.string().nullable(), repeat: z.int() });
export type Run = z.infer<typeof Run>;

export const Retry = z.object({
  /** The number of attempts of one run that may end in `error`. */
  attempts: z.int(),
  /** The number of attempts of one run that may be interrupted. */
  interruptions: z.int(),
  /** The maximum number of tries of one model call. */
  tries: z.int(),
  /** A try is abandoned after the model server has been silent for this long. */
  stallSeconds: z.number(),
});
export type Retry = z.infer<typeof Retry>;

export const Primary = z.object({
  /** Exactly one of `measure` and `group` is null. */
  measure: z.string().nullable(),
  group: z.string().nullable(),
  compare: z.string(),
  levels: z.tuple([z.string(), z.string()]),
  within: z.array(z.string()),
  /** Asks whether the first level is no worse than the second by more than this. */
  margin: z.number().positive().optional(),
  /** Which values of the measure are good. If it is absent, the higher ones are. */
  better: z.enum(["higher", "lower"]).optional(),
});
export type Primary = z.infer<typeof Primary>;

export const Design = z.object({
  name: Name,
  question: z.string().nullable(),
  hypothesis: z.string().nullable(),
  seed: z.int(),
  budget: z.number().nullable(),
  retry: Retry,
  factors: z.array(z.object({ name: z.string(), levels: z.array(z.string()) })),
  arms: z.array(Arm),
  /** Every arm runs every task. The list is empty for an experiment with a single mission. */
  tasks: z.array(Task),
  /** The runs, in the order in which they start. */
  runs: z.array(Run),
  measures: Measures,
  analysis: z.object({
    primary: Primary.nullable(),
    /** Two groups of items that are compared within the same runs. This is then the primary comparison. */
    groups: z.tuple([z.string(), z.string()]).optional(),
    /** The numbers of rounds or, if the task is the unit, of tasks after which the study is tested. */
    looks: z.array(z.int().positive()).optional(),
    alpha: z.number(),
    /**
     * `task` treats the tasks as a sample of similar tasks. `run` draws conclusions only about these tasks or this
     * mission.
     */
    unit: z.enum(["run", "task"]),
  }),
  /** Each scaffold, by the SHA-256 of its canonical JSON. */
  scaffolds: z.record(Sha256, Scaffold),
  /** One prefix for each parent run. It is absent if there are none. */
  prefixes: z.array(Prefix).optional(),
});
export type Design = z.infer<typeof Design>;

// A plan is a design before `lock` has started its sandboxes and agent programs.
export type PlannedParticipant = Omit<Participant, "agent" | "sandbox"> & {
  agent: AgentSettings;
  sandbox: SandboxSettings;
};
export type PlannedPartner = Omit<Partner, "participant"> & { participant: PlannedParticipant | null };
export type PlannedArm = Omit<Arm, "subject" | "partners" | "taskScaffolds" | "start"> & {
  start?: PlannedStart | undefined;
  subject: PlannedParticipant;
  partners: PlannedPartner[];
};
export type Plan = Omit<Design, "arms" | "tasks" | "scaffolds"> & { arms: PlannedArm[]; tasks: PlannedTask[] };

/** The subject, then each partner that has a model. */
export function participantsOf<P>(arm: { subject: P; partners: { participant: P | null }[] }): P[] {
  return [arm.subject, ...arm.partners.flatMap(({ participant }) => participant ?? [])];
}
