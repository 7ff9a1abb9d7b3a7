import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import icon from "../icon.svg";
import { toFragment } from "../state/link.ts";
import type { Session } from "../state/useWorkspace.ts";
import { Gallery } from "./Gallery.tsx";

export function TopBar({ session, notify }: { session: Session; notify: (problem: unknown) => void }): JSX.Element {
  const [copied, setCopied] = useState<object>();
  const share = async (): Promise<void> => {
    history.replaceState(history.state, "", await toFragment(session.workspace));
    try {
      await navigator.clipboard.writeText(location.href);
      setCopied(session.workspace);
    } catch {
      notify("The browser won't let this page copy. The link is in the address bar.");
    }
  };
  return (
    <header class="top">
      <img src={icon} alt="" />
      <h1>
        rewrite <span>playground</span>
      </h1>
      <span class="file tagline">Rewrite rules for SPIR-V. Nothing leaves your browser.</span>
      <Gallery onPick={session.open} />
      <button onClick={() => void share().catch(notify)}>
        {copied === session.workspace ? "Link copied" : "Copy link"}
      </button>
      <ThemeButton />
    </header>
  );
}

const THEME = "rewrite-theme";

/** The theme is the system's until the user picks one. */
function ThemeButton(): JSX.Element {
  const [theme, setTheme] = useState(() => orNothing(() => localStorage.getItem(THEME)));
  useLayoutEffect(() => {
    if (theme) document.documentElement.dataset.theme = theme;
  }, [theme]);
  const flip = (): void => {
    const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    const other = isDark ? "light" : "dark";
    setTheme(other);
    orNothing(() => localStorage.setItem(THEME, other));
  };
  return (
    <button
      class="theme"
      aria-label="Switch between light and dark"
      title="Switch between light and dark"
      onClick={flip}
    />
  );
}

/** A browser may forbid storage. */
function orNothing<T>(access: () => T): T | undefined {
  try {
    return access();
  } catch {
    return undefined;
  }
}
