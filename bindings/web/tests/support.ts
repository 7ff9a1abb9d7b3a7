// The page as a user works it, and the programs that judge it.

import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, type Locator, type Page, test as base } from "@playwright/test";

export const PROJECT = join(import.meta.dirname, "../../..");

export function project(path: string): Buffer {
  return readFileSync(join(PROJECT, path));
}

export function run(program: string, words: string[], input?: Buffer | string, cwd = PROJECT): Buffer {
  // Playwright asks for colours.
  const env = { ...process.env, FORCE_COLOR: undefined };
  return execFileSync(program, words, { input, cwd, env, stdio: "pipe", maxBuffer: 1 << 30 });
}

/** What the command prints when it fails. */
export function complaint(words: string[], cwd: string): string {
  const { status, stderr } = spawnSync("rewrite", words, { cwd, encoding: "utf8" });
  expect(status).toBeGreaterThan(0);
  return stderr;
}

export function filesIn(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
  return entries.map((it) => join(it.parentPath, it.name)).sort();
}

export class Playground {
  readonly rules: Locator;
  readonly module: Locator;
  readonly diff: Locator;
  readonly result: Locator;
  readonly report: Locator;

  constructor(readonly page: Page) {
    this.rules = page.getByRole("textbox", { name: "Rules" });
    this.module = page.getByRole("textbox", { name: "Module" });
    this.diff = page.getByRole("textbox", { name: "Changes" });
    this.result = page.getByRole("region", { name: "Result" });
    this.report = page.getByRole("tabpanel");
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** The name of an open file, in the head of its panel. Messages may have it too. */
  file(name: string): Locator {
    return this.page.locator(".file").getByText(name, { exact: true });
  }

  async settle(): Promise<void> {
    await expect(this.result).toHaveAttribute("aria-busy", "false");
  }

  async write(editor: Locator, text: string): Promise<void> {
    await editor.press("Control+a");
    await this.page.keyboard.insertText(text);
  }

  async upload(name: string, buffer: Buffer): Promise<void> {
    await this.page.locator("input[type=file]").setInputFiles({ name, buffer, mimeType: "application/octet-stream" });
  }

  /** Uploads a file that the page accepts. */
  async open(name: string, buffer: Buffer): Promise<void> {
    await this.upload(name, buffer);
    await expect(this.file(name)).toBeVisible();
    await this.settle();
  }

  async pick(title: string): Promise<void> {
    await this.button("Examples").click();
    await this.page.getByRole("dialog").getByText(title, { exact: true }).click();
    await this.settle();
  }

  async download(button = "Download .spv"): Promise<Buffer> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.button(button).click()]);
    return readFileSync(await download.path());
  }
}

/** No test may meet an uncaught error, a broken policy, or a request to another host. */
export const test = base.extend<{ playground: Playground }>({
  async playground({ page, baseURL }, use) {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(baseURL as string) || faults.push(request.url()));
    const playground = new Playground(page);
    await page.goto("./");
    await playground.settle();
    await use(playground);
    expect(faults).toEqual([]);
  },
});

/** The bytes of the whole site, as a server with gzip sends them. */
export function compressedSize(): number {
  return filesIn(process.env.REWRITE_SITE ?? "").reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0);
}
