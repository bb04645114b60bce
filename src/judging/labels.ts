import * as z from "zod";
import { Label } from "../format/votes.ts";
import { tryJson } from "../wire/json.ts";

const StoredLabels = z.array(z.object({ run: z.string(), item: z.string(), label: Label }));
export type StoredLabels = z.infer<typeof StoredLabels>;

/** The labels in the blob of a `labels` entry; null if it holds something else. */
export function readLabels(blob: Buffer): StoredLabels | null {
  return StoredLabels.safeParse(tryJson(blob.toString())).data ?? null;
}
