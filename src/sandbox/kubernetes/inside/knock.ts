// Runs in a sandbox before any subject: knocks at the depot until it is found open, or shut. Exit status 0 says that
// it was, and 3 that time ran out.
import { connect } from "node:net";

const [wanted, host = "", port, seconds] = process.argv.slice(1);
const INTERVAL_MS = 200;
/** The depot counts as shut after this many knocks in a row have gone unanswered. */
const KNOCKS = 10;

const until = Date.now() + Number(seconds) * 1000;
let unanswered = 0;

function knock(): void {
  if (wanted === "shut" && unanswered >= KNOCKS) process.exit(0);
  if (Date.now() > until) process.exit(3);
  unanswered++;
  const socket = connect(Number(port), host, () => {
    if (wanted === "open") process.exit(0);
    unanswered = 0;
    socket.destroy();
  });
  socket.on("error", () => {});
}

setInterval(knock, INTERVAL_MS);
knock();
