// Shows the exact bytes of one request.
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { count, printable } from "../../../base/text.ts";
import type { Delta } from "../../resources.ts";
import { useOfAttempt } from "../data.ts";
import { Facts } from "../parts/facts.tsx";
import { Verbatim } from "../parts/fold.tsx";
import { Missing, Pending } from "../parts/pending.tsx";
import { save } from "../parts/save.ts";
import { bodyOf } from "./body.ts";
import { type RunLocation, roleIn } from "./location.ts";

const VERDICT_TEXTS: Record<Delta["verdict"], string> = {
  forwarded: "sent to the model",
  refused: "refused by PInspect",
  withheld: "not sent, because the attempt had ended",
  violation: "not sent, because it violated the lock",
};

export function RawRequest({ place }: { place: RunLocation }): VNode {
  const loaded = useOfAttempt("requests", place.run, place.attempt, roleIn(place));
  if (!loaded.value) return <Pending of={loaded} />;
  const request = loaded.value.find(({ call }) => call === Number(place.query.get("call")));
  if (!request) return <Missing what="request" />;
  const name = `${place.run}-${place.attempt}-${request.participant}-${request.call}.json`;
  return <Request key={name} name={name} request={request} deltas={loaded.value} />;
}

function Request({ name, request, deltas }: { name: string; request: Delta; deltas: Delta[] }): VNode {
  const { participant, call, method, target, headers, verdict, reason, sha256 } = request;
  const body = useMemo(() => bodyOf(request, deltas), [name]);
  const [indented, setIndented] = useState(false);
  const [digest, setDigest] = useState<string | null>(null);
  useEffect(() => {
    crypto.subtle.digest("SHA-256", body).then((hash) => {
      setDigest([...new Uint8Array(hash)].map((byte) => byte.toString(16).padStart(2, "0")).join(""));
    });
  }, [body]);
  const text = useMemo(() => {
    const exact = new TextDecoder().decode(body);
    return printable(indented ? indent(exact) : exact);
  }, [body, indented]);
  const match = digest === sha256 ? ", matching the recorded SHA-256" : ", NOT matching the recorded SHA-256";
  const lines = [`${method} ${target}`, ...Object.entries(headers).map((header) => header.join(": "))];
  return (
    <>
      <h2>
        Request {call} from {participant}
      </h2>
      <Facts
        facts={{
          Status: printable(VERDICT_TEXTS[verdict] + (reason === null ? "" : `: ${reason}`)),
          "SHA-256": <code>{sha256}</code>,
          Body: count(body.length, "byte") + (digest === null ? "" : match),
        }}
      />
      <div class="panel">
        <Verbatim text={printable(lines.join("\n"))} lines={6} />
      </div>
      <div class="tools">
        <button type="button" aria-pressed={indented} onClick={() => setIndented(!indented)}>
          Format the JSON
        </button>
        <button type="button" onClick={() => save(name, body)}>
          Save the exact bytes
        </button>
      </div>
      <div class="panel body">
        <Verbatim text={text} lines={400} />
      </div>
    </>
  );
}

function indent(json: string): string {
  try {
    return JSON.stringify(JSON.parse(json), null, 2);
  } catch {
    return json;
  }
}
