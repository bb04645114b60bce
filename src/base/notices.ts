/** Shown with every result that involved a scripted model. */
export const SCRIPTED_NOTICE = "Scripted model: this only tests the setup and says nothing about a real model.";

/** Shown wherever `network.attempts` is shown. */
export const WEB_NOTE =
  "Web use is counted at the proxy and in the vendor's web tools. Connections that bypass the proxy, such as ssh or ping, fail and are not counted.";
