// Colours from the engine's tokens. They come a moment after each edit, and until then the old ones move with the text.

import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import { editing } from "../engine/threads.ts";

/** Of a longer text, only the visible lines are coloured. */
const MOST_CHARACTERS = 40_000;

const setColours = StateEffect.define<DecorationSet>();

const colours = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, { effects, changes }) => effects.find((it) => it.is(setColours))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

export function highlighting(method: "highlightRules" | "highlightAssembly"): Extension {
  const painter = ViewPlugin.define((view) => {
    const status = { isOutdated: true, isBusy: false };
    const isLong = (): boolean => view.state.doc.length > MOST_CHARACTERS;

    const paint = async (): Promise<void> => {
      const { doc } = view.state;
      const { from: start, to: end } = isLong() ? view.viewport : { from: 0, to: doc.length };
      const text = doc.sliceString(start, Math.min(end, start + MOST_CHARACTERS));
      const tokens = await editing.call((engine) => engine[method](text)).catch(() => []);
      const marks = tokens.map(([{ from, to }, category]) =>
        Decoration.mark({ class: `token-${category}` }).range(start + from, start + to),
      );
      if (view.state.doc === doc) view.dispatch({ effects: setColours.of(Decoration.set(marks)) });
    };

    const request = async (): Promise<void> => {
      status.isOutdated = true;
      if (status.isBusy) return;
      status.isBusy = true;
      while (status.isOutdated) {
        status.isOutdated = false;
        await paint();
      }
      status.isBusy = false;
    };

    queueMicrotask(() => void request());
    return {
      update: (update: ViewUpdate) => void ((update.docChanged || (update.viewportChanged && isLong())) && request()),
    };
  });
  return [colours, painter];
}
