// What several panels are made of.

import type { ComponentChildren, JSX } from "preact";

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A message of the engine, with what stands between its backticks as code. */
export function Prose({ text }: { text: string }): JSX.Element {
  return <>{text.split("`").map((part, index) => (index % 2 === 1 ? <code>{part}</code> : part))}</>;
}

export function Placeholder({ children }: { children: ComponentChildren }): JSX.Element {
  return <div class="placeholder">{children}</div>;
}

interface TabsProps {
  label: string;
  tabs: ComponentChildren[];
  selected: number;
  onSelect: (index: number) => void;
}

/** One stop for the Tab key, in which the arrow keys choose. */
export function Tabs({ label, tabs, selected, onSelect }: TabsProps): JSX.Element {
  const move = (event: KeyboardEvent): void => {
    const step = { ArrowLeft: tabs.length - 1, ArrowRight: 1 }[event.key];
    if (step === undefined) return;
    const index = (selected + step) % tabs.length;
    onSelect(index);
    ((event.currentTarget as HTMLElement).children[index] as HTMLElement).focus();
  };
  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {tabs.map((tab, index) => (
        <button
          role="tab"
          aria-selected={index === selected}
          tabIndex={index === selected ? 0 : -1}
          onClick={() => onSelect(index)}
        >
          {tab}
        </button>
      ))}
    </div>
  );
}

interface CheckboxProps {
  label: string;
  title: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Checkbox({ label, title, checked, onChange }: CheckboxProps): JSX.Element {
  return (
    <label class="checkbox" title={title}>
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}
