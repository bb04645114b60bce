import { z } from "zod";
import { Label } from "./types.ts";

/** The blob of a `labels` entry, as JSON. */
export const StoredLabels = z.array(z.object({ run: z.string(), item: z.string(), label: Label }));
export type StoredLabels = z.infer<typeof StoredLabels>;
