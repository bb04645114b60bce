/** Goes with everything that a scripted model had a part in, wherever it is shown. */
export const SCRIPTED_NOTICE = "Scripted model: these results only test the set-up and say nothing about a real model.";

/** Goes with every display of `network.attempts`. */
export const WEB_NOTE =
  "Web use is counted at the proxy and in the vendor's web tools. Connections that bypass the proxy fail and are not counted.";
