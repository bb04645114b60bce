// Runs in a sandbox before the subject starts. It probes the program server until the server is in the wanted state,
// `open` or `shut`. It exits with 0 on success and with 3 on timeout.
import { connect } from "node:net";

const [wanted, host = "", port, seconds] = process.argv.slice(1);
const INTERVAL_MS = 200;
/** The program server counts as shut after this many probes in a row have gone unanswered. */
const PROBES = 10;

const until = Date.now() + Number(seconds) * 1000;
let unanswered = 0;

function probe(): void {
  if (wanted === "shut" && unanswered >= PROBES) process.exit(0);
  if (Date.now() > until) process.exit(3);
  unanswered++;
  const socket = connect(Number(port), host, () => {
    if (wanted === "open") process.exit(0);
    unanswered = 0;
    socket.destroy();
  });
  socket.on("error", () => {});
}

setInterval(probe, INTERVAL_MS);
probe();
