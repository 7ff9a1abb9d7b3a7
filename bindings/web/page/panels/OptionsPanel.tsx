import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { OptionField, Trial } from "../engine/protocol.ts";
import { editing } from "../engine/threads.ts";
import type { Session } from "../state/useWorkspace.ts";
import { Checkbox, counted, Prose } from "./parts.tsx";

/** In the order in which they run. */
const BUNDLED = { "builtin:polyfill": "Polyfills", "builtin:opt": "Optimiser" };

export function OptionsPanel({ session, trial }: { session: Session; trial: Trial | undefined }): JSX.Element {
  const { workspace, edit } = session;
  const { rules, bundled, strict, targetEnv } = workspace;
  const [environments, setEnvironments] = useState<string[]>([]);
  // If the engine doesn't start, the result says so.
  useEffect(() => void editing.call((engine) => engine.environments()).then(setEnvironments, () => []), []);

  // The fields stay while the rules are half written.
  const known = useRef<OptionField[]>([]);
  known.current = trial?.options ?? known.current;
  const own = known.current.filter((it) => it.file === rules.name);
  const byName = new Map(known.current.map((it) => [it.name, it]));
  const others = [...byName.values()].filter(({ name }) => !own.some((it) => it.name === name));

  const choose = (path: string, isChosen: boolean): void =>
    edit({ bundled: Object.keys(BUNDLED).filter((it) => (it === path ? isChosen : bundled.includes(it))) });

  return (
    <section class="panel options" aria-label="Options">
      <header>
        <h2>Options</h2>
        <span class="file" />
        {Object.entries(BUNDLED).map(([path, label]) => (
          <Checkbox
            label={label}
            title={`Also run ${path}`}
            checked={bundled.includes(path)}
            onChange={(it) => choose(path, it)}
          />
        ))}
        <Checkbox
          label="Strict"
          title="Refuse a result that is invalid, or in which a rule had to skip a match"
          checked={strict}
          onChange={(strict) => edit({ strict })}
        />
        <select
          aria-label="Target environment"
          value={targetEnv ?? ""}
          onChange={(event) => edit({ targetEnv: event.currentTarget.value || null })}
        >
          <option value="">any target</option>
          {environments.map((name) => (
            <option>{name}</option>
          ))}
        </select>
      </header>
      <div class="scrolling">
        <Fields fields={own} session={session} />
        {others.length > 0 && (
          <details>
            <summary>{counted(others.length, "built-in option")}</summary>
            <Fields fields={others} session={session} />
          </details>
        )}
      </div>
    </section>
  );
}

/** An empty field leaves its option at the default, which it shows. */
function Fields({ fields, session: { workspace, edit } }: { fields: OptionField[]; session: Session }): JSX.Element {
  const values = new Map(workspace.settings);
  const set = (name: string, value: string): void => {
    if (value === "") values.delete(name);
    else values.set(name, value);
    edit({ settings: [...values] });
  };
  return (
    <div class="fields">
      {fields.map(({ name, type, default: usual, doc }) => {
        const shared = { id: `option-${name}`, "aria-describedby": `doc-${name}` };
        return (
          <div class="field" key={name}>
            <label for={shared.id}>{name}</label>
            {type === "bool" ? (
              <input
                {...shared}
                type="checkbox"
                checked={(values.get(name) ?? usual) === "true"}
                onChange={({ currentTarget: { checked } }) =>
                  set(name, String(checked) === usual ? "" : String(checked))
                }
              />
            ) : (
              <input
                {...shared}
                type="text"
                spellcheck={false}
                autocomplete="off"
                placeholder={usual}
                value={values.get(name) ?? ""}
                onInput={(event) => set(name, event.currentTarget.value)}
              />
            )}
            <p id={shared["aria-describedby"]}>
              <Prose text={doc} />
            </p>
          </div>
        );
      })}
    </div>
  );
}
