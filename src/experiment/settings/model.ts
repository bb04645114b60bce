// The settings of one entry of `models`.
import * as z from "zod";
import { Api, InlineReasoning } from "../../format/model.ts";
import { HOST_PART_PATTERNS, ProviderName } from "../../models/providers.ts";
import { group } from "../fields/containers.ts";
import { type SourceOf, setting, withId } from "../fields/field.ts";
import { WrittenPrice } from "../prices.ts";
import { Count, NonEmpty } from "./scalars.ts";

export const MODEL = withId(
  "model",
  group({
    provider: setting(ProviderName, "A preset for the API, the address and the key's variable."),
    id: setting(NonEmpty, "The model's id as the server knows it."),
    region: setting(
      z.string().regex(HOST_PART_PATTERNS.region, "Give an AWS region, such as us-east-1."),
      "For bedrock.",
    ),
    resource: setting(
      z
        .string()
        .regex(HOST_PART_PATTERNS.resource, "Give the resource's name, which is the first word of its address."),
      "For azure.",
    ),
    api: setting(Api, "The API to speak. Required without a provider."),
    url: setting(NonEmpty, "The base URL, as that vendor's SDK takes it."),
    family: setting(NonEmpty, "The model's lineage, not its host. Inferred for well-known ids."),
    key_env: setting(
      z.string().regex(/^[A-Za-z_]\w{0,63}$/, "Give the name of a variable, such as LOCAL_KEY, never the key itself."),
      "The variable that holds the key.",
    ),
    settings: setting(z.record(z.string(), z.json()), "Request fields as the API names them, such as temperature."),
    price: setting(WrittenPrice, "US dollars per million tokens."),
    inline_reasoning: setting(
      InlineReasoning,
      "How the server writes reasoning into a reply's text. With close-only, all before </think> is reasoning. Default: tagged.",
    ),
    context: setting(Count.min(1000), "As a judge: the most characters of transcript in one call."),
    structured_output: setting(z.boolean(), "As a judge: whether its server is asked to hold answers to a schema."),
  }),
);
export type ModelSettings = SourceOf<typeof MODEL>;
