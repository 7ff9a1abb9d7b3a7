// All that a run has to say beside its result.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { EmittedRecord, FieldValue } from "../../package/types.ts";
import type { Place, Remark, Trial } from "../engine/protocol.ts";
import { counted, Placeholder, Prose, Tabs } from "./parts.tsx";

/** Shows a place in the editor of a file, or else in the module's. */
export type Reveal = (place: Place, file?: string | null) => void;

interface Props {
  trial: Trial;
  reveal: Reveal;
}

export function ReportPanel({ trial, reveal }: { trial: Trial | undefined; reveal: Reveal }): JSX.Element {
  const [choice, setChoice] = useState<{ index: number; trial: Trial | undefined }>();
  const hasError = trial?.problems.some((it) => it.isError);
  const tabs = [
    {
      title: "Messages",
      View: Messages,
      count: trial ? trial.problems.length + trial.findings.length + trial.omitted.findings : 0,
    },
    {
      title: "Records",
      View: Records,
      count: trial?.applied ? trial.applied.records.length + trial.omitted.records : 0,
    },
    { title: "Did not fire", View: Misses, count: trial?.misses.length ?? 0 },
  ];
  // The first tab that has something to say is shown, unless the user has picked one. An empty one lasts for one run.
  const keepsChoice = choice && (choice.trial === trial || !!tabs[choice.index]?.count);
  const firstFilled = tabs.findIndex((it) => it.count > 0);
  const selected = keepsChoice ? choice.index : Math.max(0, firstFilled);
  const { View, title } = tabs[selected] as (typeof tabs)[number];
  const labels = tabs.map(({ title, count }, index) => (
    <>
      {title} {count > 0 && <span class={`count ${index === 0 ? (hasError ? "error" : "warning") : ""}`}>{count}</span>}
    </>
  ));
  return (
    <section class="panel report" aria-label="Report">
      <header>
        <Tabs label="Report" tabs={labels} selected={selected} onSelect={(index) => setChoice({ index, trial })} />
      </header>
      <div class="scrolling" role="tabpanel" aria-label={title} tabIndex={0}>
        {trial && <View trial={trial} reveal={reveal} />}
      </div>
    </section>
  );
}

function Messages({ trial: { problems, findings, omitted }, reveal }: Props): JSX.Element {
  if (problems.length + findings.length === 0) return <Placeholder>No errors, warnings or findings.</Placeholder>;
  return (
    <>
      {problems.map((remark) => (
        <RemarkCard {...{ remark, reveal }} tone={remark.isError ? "error" : "warning"} />
      ))}
      {findings.map(({ rule, isError, message, instruction, source, place }) => (
        <article class={`card ${isError ? "error" : "warning"}`}>
          <p>
            <span class="chip">{rule}</span> <Prose text={message} />
          </p>
          {place && <ShowButton onClick={() => reveal(place)} />}
          <pre>
            {instruction}
            {source && `    ; ${source.file}:${source.line}`}
          </pre>
        </article>
      ))}
      {omitted.findings > 0 && <p class="more">and {counted(omitted.findings, "more finding")}</p>}
    </>
  );
}

function Misses({ trial: { misses, sizes }, reveal }: Props): JSX.Element {
  if (misses.length === 0)
    return <Placeholder>{sizes ? "Each of your rules fired." : "The rules have not run."}</Placeholder>;
  return (
    <>
      {misses.map(({ rule, reasons }, index) => (
        <details key={rule} open={index === 0}>
          <summary>
            <code>{rule}</code> <Prose text={reasons[0]?.label ?? ""} />
          </summary>
          {reasons.map((remark) => (
            <RemarkCard {...{ remark, reveal }} tone="hint" />
          ))}
        </details>
      ))}
    </>
  );
}

/** The message, and below it the excerpt and the advice as the command prints them. */
function RemarkCard({ remark, tone, reveal }: { remark: Remark; tone: string; reveal: Reveal }): JSX.Element {
  const { message, rendered, help, place, file } = remark;
  const excerpt = rendered.search(/^ *╭─/m);
  const details = excerpt < 0 ? help && `help: ${help}` : rendered.slice(excerpt);
  return (
    <article class={`card ${tone}`}>
      <p>
        <Prose text={message} />
      </p>
      {place && <ShowButton onClick={() => reveal(place, file)} />}
      {details && <pre>{details}</pre>}
    </article>
  );
}

function ShowButton({ onClick }: { onClick: () => void }): JSX.Element {
  return (
    <button title="Go to this place in the editor" onClick={onClick}>
      Show
    </button>
  );
}

function Records({ trial: { applied, omitted } }: Props): JSX.Element {
  const records = applied?.records ?? [];
  if (records.length === 0) {
    return (
      <Placeholder>
        <p>
          No records. A rule can emit data that it declares with <code>record</code>.
        </p>
      </Placeholder>
    );
  }
  return (
    <>
      {[...new Set(records.map((it) => it.name))].map((name) => (
        <RecordTable name={name} records={records.filter((it) => it.name === name)} />
      ))}
      {omitted.records > 0 && <p class="more">and {counted(omitted.records, "more record")}</p>}
    </>
  );
}

function spell(value: FieldValue): string {
  return Array.isArray(value) ? `[${value.map(spell).join(", ")}]` : String(value ?? "–");
}

function RecordTable({ name, records }: { name: string; records: EmittedRecord[] }): JSX.Element {
  return (
    <table>
      <caption>{name}</caption>
      <thead>
        <tr>
          {Object.keys(records[0]?.fields ?? {}).map((field) => (
            <th>{field}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {records.map(({ fields }) => (
          <tr>
            {Object.values(fields).map((value) => (
              <td>{spell(value)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
