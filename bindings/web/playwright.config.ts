import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

// In a folder, since the site must work from any.
const url = "http://127.0.0.1:4179/some/folder/";

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  projects: [
    { name: "test", testMatch: "*.spec.ts" },
    { name: "bench", testMatch: "*.bench.ts" },
  ],
  webServer: { command: "npx vite preview --host 127.0.0.1 --port 4179 --strictPort --base /some/folder/", url },
  use: {
    baseURL: url,
    viewport: { width: 1366, height: 768 },
    permissions: ["clipboard-read", "clipboard-write"],
    launchOptions: { executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() },
  },
});
