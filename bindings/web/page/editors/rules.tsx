// The rule language in an editor. The engine says what the words are, what they mean and how they may go on.

import { autocompletion, closeBrackets, closeBracketsKeymap, type CompletionSource } from "@codemirror/autocomplete";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, hoverTooltip, keymap } from "@codemirror/view";
import { render } from "preact";
import type { Meaning } from "../engine/protocol.ts";
import { editing } from "../engine/threads.ts";
import { Prose } from "../panels/parts.tsx";
import type { RuleFile } from "../state/workspace.ts";
import { replacement } from "./Editor.tsx";
import { highlighting } from "./highlighting.ts";

export function rulesLanguage(file: RuleFile): Extension {
  const current = (state: EditorState): RuleFile => ({ ...file, text: state.doc.toString() });

  const complete: CompletionSource = async (context) => {
    const isInComment = context.matchBefore(/\/\/.*/);
    if (!context.explicit && (isInComment || !context.matchBefore(/[%$]\w*|\b[a-z][\w.]*|^use ".*/i))) return null;
    const { typed, offers } = await editing.call((engine) => engine.complete(current(context.state), context.pos));
    const options = offers.map(({ name, category, meaning }) => ({
      label: name,
      detail: category,
      info: meaning ? () => card(meaning) : undefined,
    }));
    return { from: typed.from, options };
  };

  const describe = hoverTooltip(async (view, offset) => {
    const found = await editing.call((engine) => engine.describe(current(view.state), offset));
    return found && { pos: found[0].from, end: found[0].to, create: () => ({ dom: card(found[1]) }) };
  });

  return [
    highlighting("highlightRules"),
    autocompletion({ override: [complete], icons: false }),
    describe,
    closeBrackets(),
    EditorView.lineWrapping,
    EditorState.languageData.of(() => [
      { commentTokens: { line: "//" }, closeBrackets: { brackets: ["(", "[", "{"] } },
    ]),
    keymap.of(closeBracketsKeymap),
  ];
}

/** Lays the text out as `rewrite fmt` does. It gives false if the text has a syntax error. */
export async function format(view: EditorView): Promise<boolean> {
  const text = view.state.doc.toString();
  const formatted = await editing.call((engine) => engine.format(text));
  if (formatted !== undefined && text === view.state.doc.toString())
    view.dispatch({ changes: replacement(text, formatted) });
  return formatted !== undefined;
}

function card({ usage, doc }: Meaning): HTMLElement {
  const host = document.createElement("div");
  render(
    <div class="meaning">
      <code>{usage}</code>
      {doc && (
        <p>
          <Prose text={doc} />
        </p>
      )}
    </div>,
    host,
  );
  return host;
}
