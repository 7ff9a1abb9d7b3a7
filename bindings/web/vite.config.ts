import { defineConfig } from "vite";

export default defineConfig({
  root: "page",
  // The site works from any folder of any server.
  base: "./",
  build: {
    outDir: process.env.REWRITE_SITE,
    emptyOutDir: true,
    chunkSizeWarningLimit: 1000,
    license: { fileName: "licences.md" },
  },
  worker: { format: "es" },
});
