import { render } from "preact";
import { App } from "./App.tsx";
import "./theme.css";
import "./layout.css";
import "./editors/editors.css";

render(<App />, document.getElementById("app") as HTMLElement);
