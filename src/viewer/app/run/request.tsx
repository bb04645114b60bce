// Shows the exact bytes of one request.
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { count, printable } from "../../../base/text.ts";
import type { RequestDelta } from "../../resources.ts";
import { Facts } from "../components/facts.tsx";
import { Verbatim } from "../components/fold.tsx";
import { NotFound, Pending } from "../components/pending.tsx";
import { saveFile } from "../components/save.ts";
import { useAttemptResource } from "../data.ts";
import { rebuildBody } from "./body.ts";
import { type RunLocation, selectedRole } from "./location.ts";

const VERDICT_TEXTS: Record<RequestDelta["verdict"], string> = {
  forwarded: "sent to the model",
  refused: "refused by PInspect",
  withheld: "not sent, because the attempt had ended",
  violation: "not sent, because it violated the lock",
};

export function RawRequest({ runLocation }: { runLocation: RunLocation }): VNode {
  const loaded = useAttemptResource("requests", runLocation.run, runLocation.attempt, selectedRole(runLocation));
  if (!loaded.value) return <Pending of={loaded} />;
  const request = loaded.value.find(({ call }) => call === Number(runLocation.query.get("call")));
  if (!request) return <NotFound what="request" />;
  const name = `${runLocation.run}-${runLocation.attempt}-${request.participant}-${request.call}.json`;
  return <RequestDetails key={name} name={name} request={request} deltas={loaded.value} />;
}

function RequestDetails({
  name,
  request,
  deltas,
}: {
  name: string;
  request: RequestDelta;
  deltas: RequestDelta[];
}): VNode {
  const { participant, call, method, target, headers, verdict, reason, sha256 } = request;
  const body = useMemo(() => rebuildBody(request, deltas), [name]);
  const [indented, setIndented] = useState(false);
  const [digest, setDigest] = useState<string | null>(null);
  useEffect(() => {
    crypto.subtle.digest("SHA-256", body).then((hash) => {
      setDigest([...new Uint8Array(hash)].map((byte) => byte.toString(16).padStart(2, "0")).join(""));
    });
  }, [body]);
  const text = useMemo(() => {
    const exact = new TextDecoder().decode(body);
    return printable(indented ? formatJson(exact) : exact);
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
        <button type="button" onClick={() => saveFile(name, body)}>
          Save the exact bytes
        </button>
      </div>
      <div class="panel body">
        <Verbatim text={text} lines={400} />
      </div>
    </>
  );
}

function formatJson(json: string): string {
  try {
    return JSON.stringify(JSON.parse(json), null, 2);
  } catch {
    return json;
  }
}
