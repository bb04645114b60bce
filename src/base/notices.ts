/** This notice is shown with every result that involved a scripted model. */
export const SCRIPTED_NOTICE = "Scripted model: these results only test the set-up and say nothing about a real model.";

/** This note is shown wherever `network.attempts` is shown. */
export const WEB_NOTE =
  "Web use is counted at the gateway and in the vendor's web tools. Some attempts, such as a ping to an IP address, are not seen.";
