// Writes the JSON Schema of the experiment file, for editors. Needs the compiled dist/.
import { writeFileSync } from "node:fs";
import { z } from "zod";
import { EXPERIMENT } from "../../dist/experiment/settings/experiment.js";

const schema = z.toJSONSchema(EXPERIMENT.schema.meta({ title: "PInspect experiment" }), {
  target: "draft-7",
  io: "input",
});
writeFileSync(new URL("../../dist/experiment.schema.json", import.meta.url), `${JSON.stringify(schema, null, 2)}\n`);
