// Writes the JSON Schema of the experiment file, for editors. Needs the compiled dist/.
import { writeFileSync } from "node:fs";
import { z } from "zod";
import { WrittenExperiment } from "../../dist/experiment/schema.js";

const schema = z.toJSONSchema(WrittenExperiment, { target: "draft-7", io: "input" });
writeFileSync(new URL("../../dist/experiment.schema.json", import.meta.url), `${JSON.stringify(schema, null, 2)}\n`);
