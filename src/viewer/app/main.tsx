import { render } from "preact";
import { App } from "./app.tsx";
import { fileSource, serverSource } from "./source.ts";

const source = document.documentElement.dataset.form === "file" ? fileSource : serverSource;
render(<App source={source} />, document.getElementById("app") ?? document.body);
